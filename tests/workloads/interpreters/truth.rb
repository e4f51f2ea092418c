# truth.rb SECONDS [SCENE...]: reaches burn() in many ways, and prints each stack as
# caller_locations has it.

require 'zlib'

SECONDS = Float(ARGV[0])
$stdout.sync = true

def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def burn(finish)
  while cpu_time < finish
    i = 0
    i += 1 while i < 2000
  end
end

def print_callers
  callers = caller_locations.map do |at|
    at.path ? "#{at.label} (#{File.basename(at.path)}:#{at.lineno})" : at.label
  end
  $stdout.write("#{callers.reverse.join(';')}\n")
  cpu_time + SECONDS
end

def spin(*)
  burn(print_callers)
end

module Shop
  module Weighed
    def weight = spin
  end

  class Cart
    include Weighed
    def self.make = new
    def initialize = spin
    def method_missing(*) = spin
    define_method(:made) { spin }

    def total
      'a' =~ /a/
      [1].each { [2].each { spin } }
    end
    alias sum total
  end

  Item = Struct.new(:price) do
    def cost = spin
  end
end

def calls
  cart = Shop::Cart.make
  cart.total
  cart.sum
  cart.weight
  cart.missing
  cart.made
  Shop::Item.new.cost
  nameless = Class.new { def late = spin }
  nameless.new.late
  GC.start
  Shop.const_set(:Named, nameless).new.late
  Shop.const_set(:Copy, Shop::Item.dup).new.cost
end

def lines
  eval("#{"\n" * 70_000}spin#{"\n" * 300}spin", binding, '/far/away.rb')
  eval("#{"x = [0]\n" * 5000}spin\nx = 0", binding, 'long.rb')
end

def errors
  raise KeyError
rescue KeyError
  spin
end

def first_work = spin
def second_work = spin

def threads
  [Thread.new { first_work }, Thread.new { second_work }].each(&:join)
end

def forks
  Process.wait(fork { spin })
end

def fibers
  Fiber.new { spin }.resume
  Enumerator.new { |out| out << spin }.next
end

def callbacks
  [1, 2].sort { [1].each_index { spin }.size }
end

def nested = (1..1).map { spin }

def recursion(left = 300) = left.zero? ? spin : recursion(left - 1)

def names
  eval("def größe = 总数\ndef 总数 = spin\ngröße", binding, '/srv/наш/café.rb')
end

# Often enough for YJIT to compile them.
def hot_leaf(last) = last && spin
def hot_caller(last) = [1].each { hot_leaf(last) }
def hot = 200.downto(0) { |left| hot_caller(left.zero?) }

def compress
  data = Random.bytes(1 << 16)
  finish = cpu_time + SECONDS
  Zlib::Deflate.deflate(data) while cpu_time < finish
end

def rest
  puts 'resting'
  sleep SECONDS
end

ALL = %w[calls lines errors threads forks fibers callbacks recursion names hot compress].freeze
(ARGV.size > 1 ? ARGV.drop(1) : ALL).each { |scene| send(scene) }
