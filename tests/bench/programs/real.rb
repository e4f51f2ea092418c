# RDoc turns Ruby's own comments into HTML. For each line of input it does that many rounds, and
# prints the seconds. With WITNESS set, it lists there each call that a backtrace has shown.

require 'rdoc'
require 'set'

TEXT = File.readlines($LOADED_FEATURES.grep(%r{/set\.rb$})[0]).grep(/^ *#/).join.gsub(/^ *# ?/, '')
FACTS = Set.new

def round = RDoc::Markup::ToHtml.new(RDoc::Options.new).convert(TEXT)

WATCH = TracePoint.new(:call, :b_call, :c_call, :line) do |event|
  inner, outer = caller_locations(1, 2)
  callee, outer = event.event == :c_call ? [event.method_id, inner] : [inner.label, outer]
  next FACTS << ";#{callee}" unless outer

  FACTS << "#{outer.label};#{callee}"
  FACTS << "#{outer.label} (#{File.basename(outer.path)}:#{outer.lineno});#{callee}"
end

$stdout.sync = true
WATCH.enable if ENV['WITNESS']
while (line = $stdin.gets)
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  Integer(line).times { round }
  puts Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
end
WATCH.disable
File.write(ENV['WITNESS'], FACTS.to_a.join("\n")) if ENV['WITNESS']
