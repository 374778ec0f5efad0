# Tool steps and checks alone, so it needs no model. Run it in an empty folder.
goal: Sort a list, count it, and pack both
tasks:
  - id: list
    tool: write_file
    arguments: {path: fruit.txt, content: "pear\napple\nfig\n"}
  - id: sort
    depends_on: [list]
    tool: run_command
    arguments: {command: sort fruit.txt > sorted.txt}
    check: sort -c sorted.txt
  - id: count
    depends_on: [list]
    tool: run_command
    arguments: {command: grep -c . fruit.txt > count.txt}
    check: grep -qx 3 count.txt
  - id: pack
    depends_on: [sort, count]
    tool: run_command
    arguments: {command: tar czf fruit.tar.gz sorted.txt count.txt}
    check: tar tzf fruit.tar.gz
