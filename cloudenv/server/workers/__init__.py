"""Several processes behind one port: a supervisor deals out connections, and workers pass requests on."""
