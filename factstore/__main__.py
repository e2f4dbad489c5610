from factstore.cli import main

main(prog_name="factstore")
