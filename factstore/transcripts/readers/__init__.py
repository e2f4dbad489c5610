"""One module for each format. message_list.py is one level up, since lists also come from Python."""
