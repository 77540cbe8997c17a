from agend.services.usage.meter import Meter as Meter
