from agend.services.usage.store import UsageStore as UsageStore
