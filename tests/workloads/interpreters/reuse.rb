# reuse.rb COUNT: as reuse.py, with a class around each method. The collector frees and moves them.

def burn
  finish = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + 0.0003
  nil while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < finish
end

numbers = (0...Integer(ARGV[0])).to_a
cases = numbers.map { |i| [format('f%05d', i), 'same', 2] } +
        numbers.map { |i| ['same', format('f%05d', i), 2] } +
        numbers.map { |i| ['same', 'same', 5 + (i % 50)] }
cases.uniq.each { |parts| eval("def is_#{parts.join('_')}(made, name) = made.__send__(name)") }
cases.each_with_index do |(name, file, line), i|
  eval("class C#{name}; def #{name}#{"\n" * (line - 1)}burn; end; end", TOPLEVEL_BINDING, file)
  send("is_#{name}_#{file}_#{line}", Object.const_get("C#{name}").new, name)
  Object.send(:remove_const, "C#{name}")
  GC.start(full_mark: false) if (i % 4).zero?
  GC.start(immediate_mark: false, immediate_sweep: false) if (i % 100).zero?
  GC.compact if (i % 500).zero?
end
