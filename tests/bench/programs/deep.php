<?php
// deep.php recursion|distinct DEPTH: spins under frames of one function, or of as many methods.

function spin() {
    while (true);
}

function recurse($left) {
    $left == 1 ? spin() : recurse($left - 1);
}

if ($argv[1] == 'recursion') recurse($argv[2] - 2);
$callee = 'spin';
for ($level = 0; $level < $argv[2] - 2; $level++) {
    eval("class Layer$level { static function handle(\$request = null) { $callee(); } }");
    $callee = "Layer$level::handle";
}
$callee();
