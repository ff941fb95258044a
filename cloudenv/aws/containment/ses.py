"""MIME boundaries, which Python's email package draws from the host's generator."""

from email.mime.multipart import MIMEMultipart
from functools import partial

from moto.ses import models

from cloudenv.aws.emulator.stand_ins import either

models.MIMEMultipart = either(MIMEMultipart, partial(MIMEMultipart, boundary="===============cloudenv=="))
