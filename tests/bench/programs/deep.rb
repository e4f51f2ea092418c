# deep.rb recursion|distinct DEPTH: spins under frames of one method, or of as many.

DEPTH = Integer(ARGV[1])

def spin
  nil while true
end

def recurse(left) = left == 1 ? spin : recurse(left - 1)

recurse(DEPTH - 2) if ARGV[0] == 'recursion'
callee = 'spin'
(DEPTH - 2).times do |level|
  eval("class Layer#{level}; def handle(request = nil) = #{callee}; end", TOPLEVEL_BINDING,
       "/srv/app/vendor/bundle/framework/layer_#{level}.rb")
  callee = "Layer#{level}.new.handle"
end
Object.const_get("Layer#{DEPTH - 3}").new.handle
