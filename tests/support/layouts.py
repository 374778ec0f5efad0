"""Projects as people lay them out."""

PAPER = {
    "main.tex": "\\documentclass[11pt]{article}\n\\title{Tides of Io}\n\\begin{document}\n\\section{Results}",
    "refs.bib": "",
    "figures/plot.tex": "\\documentclass[tikz]{standalone}",
    "README.md": "# Tides\n\nStatus: second draft\n\nDeadline: 15 March 2031\n\n- [ ] Redo section 5.3\n- [x] Intro",
}
BLOG = {
    "config.toml": 'base_url = "https://example.org"\ntitle = "Slow Notes"\ncompile_sass = true\n',
    "content/first.md": '+++\ntitle = "First"\ndate = 2024-01-02\n+++\nHello.\n',
    "templates/index.html": "",
}


def lay_out(top, files):
    for name, content in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return top
