from tuner.cli import run_command

if __name__ == "__main__":
    raise SystemExit(run_command("distill"))
