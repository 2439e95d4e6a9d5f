/// The system's allocator hands each large column back to the kernel, and then pays to clear it again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let code = studyc::cli::main();
    // Otherwise it hands its memory back piece by piece, just before the system takes it whole.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    code
}
