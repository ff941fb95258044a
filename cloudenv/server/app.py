"""`cloudenv.server.app:app`, for any ASGI server, set up by the CLOUDENV_* environment variables."""

from cloudenv.server.assembly import create_app
from cloudenv.server.settings import read_settings

app = create_app(read_settings())
