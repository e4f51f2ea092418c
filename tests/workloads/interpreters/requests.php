<?php
// requests.php SOCKET SCRIPT...: asks a FastCGI server for each script in turn, without end.

function record($type, $content) {
    return pack('CCnnxx', 1, $type, 1, strlen($content)) . $content;
}

function variable($name, $value) {
    return pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
}

for ($i = 0;; $i++) {
    $variables = variable('REQUEST_METHOD', 'GET')
        . variable('SCRIPT_FILENAME', $argv[2 + $i % ($argc - 2)]);
    $server = stream_socket_client("unix://$argv[1]");
    fwrite($server, record(1, pack('nx6', 1)) . record(4, $variables) . record(4, '') . record(5, ''));
    str_contains($reply = stream_get_contents($server), 'served') or exit($reply);
    if ($i == 20) echo "warm\n";
}
