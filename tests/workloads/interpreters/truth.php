<?php
// truth.php SECONDS [SCENE...]: reaches burn() in many ways, and prints each stack as
// debug_backtrace() has it.

function cpu_time() {
    $used = getrusage();
    return $used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec']
        + ($used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec']) / 1e6;
}

function burn($end) {
    while (cpu_time() < $end) {
        for ($i = 0; $i < 20000; $i++);
    }
}

// An entry has a function's name, and the place that it was called from.
function print_callers() {
    $calls = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS);
    $callers = [];
    foreach ($calls as $i => $call) {
        $caller = $calls[$i + 1] ?? ['function' => 'eval'];
        $name = preg_replace('/^(eval|include|require)$/', '{main}', $caller['function']);
        if (isset($caller['class'])) $name = strtok($caller['class'], "\0") . "::$name";
        if (isset($call['file'])) $name .= ' (' . basename($call['file']) . ":{$call['line']})";
        $callers[] = $name;
    }
    echo implode(';', array_reverse($callers)), "\n";
    return cpu_time() + $GLOBALS['argv'][1];
}

function spin() {
    burn(print_callers());
}

trait Weighed {
    function weight() { spin(); }
}

class Basket {
    static function make() { spin(); }
}

class Cart extends Basket {
    use Weighed;
    function __construct() { spin(); }
    function __get($name) { spin(); }
    function __call($name, $arguments) { spin(); }
    function __destruct() { spin(); }
    function total() { (fn() => spin())(); }
}

function methods() {
    $cart = new Cart();
    $cart->total();
    $cart->price;
    $cart->missing();
    $cart->weight();
    Cart::make();
    (new class { function run() { spin(); } })->run();
    $cart = null;
}

function lines() {
    eval(str_repeat("\n", 70000) . 'spin();');
    try {
        throw new Exception();
    } catch (Exception) {
        spin();
    } finally {
        spin();
    }
}

function inner() {
    yield spin();
    yield spin();
}

function middle($left = 140) { yield from $left ? middle($left - 1) : inner(); }

function outer() {
    yield from middle();
    yield spin();
}

function generators() {
    foreach (outer() as $_);
}

function fibers() {
    $fiber = new Fiber(function () {
        spin();
        Fiber::suspend();
        spin();
    });
    $fiber->start();
    $fiber->resume();
}

function compare() {
    array_map('spin', [1]);
    return 0;
}

function callbacks() {
    $pair = [1, 2];
    usort($pair, 'compare');
}

function recursion($left = 300) {
    $left ? recursion($left - 1) : spin();
}

function names() {
    eval('namespace Shop\Größe; function 总数() { \spin(); } 总数();');
}

function compress() {
    $data = random_bytes(1 << 16);
    for ($end = cpu_time() + $GLOBALS['argv'][1]; cpu_time() < $end;) hash('sha512', $data);
}

function rest() {
    echo "resting\n";
    usleep((int) ($GLOBALS['argv'][1] * 1e6));
}

$all = 'methods lines generators fibers callbacks recursion names compress';
foreach (array_slice($argv, 2) ?: explode(' ', $all) as $scene) $scene();
