use std::collections::{BTreeMap, HashMap};

#[inline(never)]
fn digest<T: AsRef<[u8]>>(bytes: T) -> usize {
    let mut counts = HashMap::new();
    for byte in bytes.as_ref() {
        *counts.entry(byte.to_string()).or_insert(0usize) += 1;
    }
    let sorted: BTreeMap<_, _> = counts.into_iter().collect();
    format!("{:?}", sorted).len()
}

fn main() {
    let count = std::env::args().count() as u8;
    println!("{}", digest([count, 2u8]));
}
