<?php
// As real.rb, with PHP-Parser, which reads and prints one of its own files.

require '/usr/share/php/PhpParser/autoload.php';

function a_round() {
    $parser = (new PhpParser\ParserFactory)->create(PhpParser\ParserFactory::PREFER_PHP7);
    $code = $parser->parse(file_get_contents('/usr/share/php/PhpParser/ParserAbstract.php'));
    (new PhpParser\PrettyPrinter\Standard)->prettyPrintFile($code);
}

// PHP handles a signal as a function begins, or in a loop.
function watch() {
    $calls = array_slice(debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS), 1);
    $names = array_map(fn($call) => (isset($call['class']) ? "{$call['class']}::" : '')
        . preg_replace('/^(include|require)(_once)?$/', '{main}', $call['function']), $calls);
    foreach ($calls as $i => $call) {
        $place = isset($call['file']) ? ' (' . basename($call['file']) . ":{$call['line']})" : '';
        $GLOBALS['facts'][($names[$i + 1] ?? '{main}') . "$place;$names[$i]"] = true;
    }
}

$facts = [';{main}' => true];
if ($witness = getenv('WITNESS')) {
    pcntl_async_signals(true);
    pcntl_signal(SIGURG, 'watch');
    $watched = getmypid();
    if (pcntl_fork() == 0) {
        while (posix_getppid() == $watched && posix_kill($watched, SIGURG)) usleep(10);
        exit;
    }
}
while ($rounds = fgets(STDIN)) {
    $start = hrtime(true);
    for ($i = 0; $i < $rounds; $i++) a_round();
    echo (hrtime(true) - $start) / 1e9, "\n";
}
if ($witness) {
    pcntl_signal(SIGURG, SIG_IGN);
    file_put_contents($witness, implode("\n", array_keys($facts)));
}
