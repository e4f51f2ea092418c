<?php
// reuse.php COUNT: as reuse.py. Only closures and a file's own code are freed within a request.

function burn() {
    for ($end = hrtime(true) + 300000; hrtime(true) < $end;);
}

$folder = sys_get_temp_dir() . '/reuse-' . getmypid();
mkdir($folder);
for ($i = 0; $i < 2 * $argv[1]; $i++) {
    [$file, $line] = $i < $argv[1] ? [sprintf('f%05d', $i), 2] : ['same', 5 + $i % 50];
    $caller = "is_same_{$file}_$line";
    if (!function_exists($caller)) eval("function $caller(\$path) { include \$path; }");
    file_put_contents("$folder/$file", '<?php' . str_repeat("\n", $line - 1) . 'burn();');
    $caller("$folder/$file");
    unlink("$folder/$file");
}
rmdir($folder);
