# No tasks: the model plans them. Run it in a copy of examples/notes.
goal: Compare the homes in flat.md, house.md and studio.md, and write which is the best value to choice.md
mode: collaboration
