/// The system's allocator hands each large column back to the kernel, and then pays to clear it again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    studyc::cli::main()
}
