"""This script prints columns.md from the declarations of the tables. `make docs` runs it."""

from regulens.analyses.registry import ANALYSES

print("# Result columns\n")
print("This page is generated from the code. Each table is an attribute of its analysis in Python,")
print("and a TSV file among the results of `regulens run`.\n")
for kind in ANALYSES.values():
    anchor = kind.title.lower().replace(" ", "-")
    links = ", ".join(f"[`{name}`](#{anchor}-{name})" for name in kind.tables)
    print(f"- {kind.title}: {links}")

for kind in ANALYSES.values():
    for name, table in kind.tables.items():
        print(f"\n## {kind.title}: `{name}`\n\n{table.summary}\n\n| Column | Meaning |\n|---|---|")
        for column, meaning in table.columns.items():
            print(f"| `{column}` | {meaning.replace('|', r'\|')} |")
