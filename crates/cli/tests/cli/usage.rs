use crate::sandbox::{Run, Sandbox};

#[test]
fn a_misspelt_command_exits_2_and_names_the_nearest() {
    Sandbox::new()
        .run(&["completion5"])
        .fails(2, &["completion5", "completions"]);
}

#[test]
fn every_shell_gets_a_script_that_knows_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let run = Sandbox::new().run(&["completions", shell]);
        assert!(run.ok().contains("store"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["completions", "bash"]);
    let run = Run::from(command.stdout(writer).output().unwrap());
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_stdout_is_a_failure() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["completions", "bash"]);
    Run::from(command.stdout(full).output().unwrap()).fails(1, &["cannot write to stdout"]);
}
