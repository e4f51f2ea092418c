# entries.rb COUNT: does little but enter and leave calls, from C and from Ruby.

def left_leaf(number) = number.abs
def right_leaf(number) = number.to_s
def left = [1, 2].each { |number| left_leaf(number) }
def right = [1, 2].map { |number| right_leaf(number) }

Integer(ARGV[0]).times do
  left
  right
end
