web: {enabled: true}

defaults:
  backend: claude-code
  permissions: full  # a throwaway folder, and every command is in the script
  auto_pause_after: 0.25  # so that few CLIs are awake at once
  warm_cap: 6
  context: {enabled: false}
  cost_guard: {daily_limit_usd: 20}
  daily_summary: {enabled: false}

instances:
  checkout:
    description: The cart, discounts and payment
    memory_project: shop
    auto_pause_after: 1
  shop-api:
    description: The shop's API and database
    memory_project: shop
    auto_pause_after: 1
  docs:
    description: The developer guide and release notes
    memory_project: handbook
    auto_pause_after: 1
  storefront:
    description: The web shop's pages and styles
    memory_project: apps
  mobile:
    description: The iOS and Android apps
    memory_project: apps
  infra:
    description: Servers, deployments and migrations
    memory_project: platform
    permissions: ask
  release:
    description: Cuts and tags each release
    memory_project: shop
  search:
    description: Product search and its index
    memory_project: shop
  analytics:
    description: Sales reports and experiments
    memory_project: platform
  translations:
    description: Keeps every language in step
    memory_project: apps
  scratch:
    description: Experiments and one-off scripts
