# A fixed skeleton, with its middle left to a coordinator. Run it in a copy of examples/notes.
goal: Choose a home, and file the choice
tasks:
  - id: gather
    tool: run_command
    arguments: {command: cat flat.md house.md studio.md}
  - id: choose
    depends_on: [gather]
    role: coordinator
    goal: Have the homes compared, and the best value written to choice.md, with the reasons.
    check: test -s choice.md
  - id: file
    depends_on: [choose]
    tool: run_command
    arguments: {command: mkdir -p filed && cp choice.md filed/}
