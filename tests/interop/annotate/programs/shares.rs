// The first line of work takes three times as long as the second. Nearly all
// of its code is inlined, much of it from the standard library.

extern "C" {
    fn clock() -> i64;
}

#[inline(always)]
fn spin(start: u64, steps: u64) -> u64 {
    (0..steps).fold(start, |x, i| x.wrapping_mul(x) ^ i)
}

#[inline(never)]
fn work(mut x: u64) -> u64 { // work begins
    x = spin(x, 300000); // heavy
    x = spin(x, 100000); // light
    x
} // work ends

fn main() {
    let mut x = std::env::args().count() as u64;
    while unsafe { clock() } < 400000 {
        x = work(x);
    }
    println!("{}", x);
}
