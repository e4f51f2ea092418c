// The first line of work takes three times as long as the second.

function spin(steps) {
  let x = 3;
  for (let i = 0; i < steps; i++) x = Math.imul(x, x) ^ i;
  return x;
}

function work() { // work begins
  const first = spin(300000); // heavy
  const second = spin(100000); // light
  return first ^ second;
} // work ends

function main() {
  let sum = 0;
  while (process.cpuUsage().user < 700000) sum ^= work();
  console.log(sum);
}

main();
