# Develop, test, release, with a model as the developer and a command as the tester. Run it in an empty folder.
goal: Write, test and release a leap-year function
tasks:
  - id: develop
    role: executor
    goal: Write leap.py, with a function is_leap(year).
    expected_evidence: [write_file]
  - id: test
    depends_on: [develop]
    on_failure: rework
    tool: run_command
    arguments:
      command: |
        python3 -B -c '
        import calendar, leap
        for year in range(1600, 2401):
            assert leap.is_leap(year) == calendar.isleap(year), f"is_leap({year}) is wrong"'
  - id: release
    depends_on: [test]
    tool: run_command
    arguments: {command: tar czf leap-1.0.tar.gz leap.py}
