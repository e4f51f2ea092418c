<?php
// entries.php COUNT: does little but enter and leave calls, from C and from PHP.

function left_leaf($number) { return abs($number); }
function right_leaf($number) { yield $number; }
function left() { array_map('left_leaf', [1, 2]); }
function right() { foreach (right_leaf(1) as $_); }

for ($i = 0; $i < 3 * $argv[1]; $i++) {
    left();
    right();
}
