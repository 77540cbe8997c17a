from agend.services.usage.daily_limit import DailyLimit as DailyLimit
