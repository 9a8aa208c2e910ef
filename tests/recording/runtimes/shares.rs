// Truth: hot() runs only under first() on the main thread and under second() on another.
#[inline(never)]
fn hot(count: u64) -> u64 {
    let mut value = 1u64;
    for i in 0..count {
        value = value.wrapping_mul(6364136223846793005).wrapping_add((value >> 29) + unsafe { std::ptr::read_volatile(&i) });
    }
    value
}

#[inline(never)]
fn first() -> u64 {
    hot(150_000_000) ^ 1
}

#[inline(never)]
fn second() -> u64 {
    hot(50_000_000) ^ 2
}

fn main() {
    let other = std::thread::spawn(second).join().unwrap();
    println!("{}", first() ^ other);
}
