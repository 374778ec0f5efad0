# Develop, test, release, with two remote agents. Run it at the top of a git repository that has a commit.
#
#   export JARVIS_TOKEN=…    # from `jarvis remote invite coder tester`
#   jarvis agent --url URL --role coder  --stdin json --exec "python3 /full/path/to/coder.py"
#   jarvis agent --url URL --role tester --exec "python3 /full/path/to/tester.py"
goal: Write, test and release a leap-year function
budget: {max_verify_rounds: 5}
tasks:
  - id: develop
    role: coder
    isolation: worktree
    goal: >
      Write leap.py, with a function is_leap(year). For example, is_leap(2020) is True, is_leap(2022) is False,
      is_leap(2023) is False and is_leap(2024) is True.
    check: python3 -c "import leap"
  - id: test
    depends_on: [develop]
    role: tester
    goal: Test leap.py against the Gregorian calendar, in test_leap.py. Send the work back if it is wrong.
    check: python3 -m unittest test_leap
  - id: release
    depends_on: [test]
    tool: run_command
    arguments: {command: tar czf leap-1.0.tar.gz leap.py}
