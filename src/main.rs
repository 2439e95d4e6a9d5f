fn main() -> std::process::ExitCode {
    studyc::cli::main()
}
