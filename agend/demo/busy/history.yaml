# What the fleet is supposed to have learned and done before the demo began.

rules:
  - {scope: user, agent: release, days_ago: 12, guard: {command: git push}, enforced: true,
     text: Never push to the remote., quote: "No! Never push, I do that myself"}
  - {scope: user, agent: docs, days_ago: 11,
     text: "Lead with the result, and keep the answer short.",
     quote: "just tell me the result first, and keep it short"}
  - {scope: user, agent: checkout, days_ago: 9, guard: {command: git commit, unless: tests_passed},
     text: Run the tests before every commit., quote: you committed without running the tests again}
  - {scope: user, agent: translations, days_ago: 6,
     text: 中文一律使用台灣用語。, quote: 中文請一律用台灣用語，不要寫「軟件」}
  - {scope: project, agent: checkout, days_ago: 10,
     text: "Keep money in whole cents, never in floats.", quote: money is always integer cents here}
  - {scope: project, agent: shop-api, days_ago: 7, guard: {edit: "migrations/**", action: ask},
     text: Do not edit a migration that has been released.,
     quote: "don't ever touch old migrations, add a new one"}
  - {scope: project, agent: storefront, days_ago: 5,
     text: "Take colours from theme.css, and write none inline.",
     quote: "no hex colours in the pages please, use the theme"}
  - {scope: agent, agent: infra, days_ago: 8,
     text: Try every migration on staging first., quote: "staging first. always"}
  - {scope: agent, agent: docs, days_ago: 3,
     text: Open each page with an example., quote: every page should start with an example}
  - {scope: user, agent: storefront, days_ago: 2, waits: doubted,
     text: Do not add new dependencies., quote: let's not pull in a library for this}
  - {scope: project, agent: search, days_ago: 1, waits: doubted,
     text: Rebuild the search index only at night., quote: do the reindex tonight}
  - {scope: agent, agent: infra, days_ago: 0.2, waits: loosens,
     text: Restart staging without asking., quote: you can restart staging whenever you need to}

proposals:
  - kind: skill
    agent: release
    name: cut-release
    summary: Check for pending migrations before tagging
    change: Before tagging, ask infra whether every migration has run on staging.
    quote: 2.3 went out before its migration did
  - kind: wiki
    agent: checkout
    name: How discounts are applied
    summary: The order of coupons, tax and shipping
    quote: coupons come off before tax, and shipping is never discounted
    change: |
      A total is worked out in this order, in whole cents:

      1. Add up the items.
      2. Take off the coupon, rounding **once**.
      3. Add tax, then shipping, which is never discounted.

schedules:
  - {target: analytics, cron: 0 8 * * 1-5, label: Morning sales report,
     message: "Summarise yesterday's orders, and flag anything unusual."}
  - {target: search, cron: 30 2 * * *, label: Nightly reindex, silent: true,
     message: Rebuild the product index.}
  - {target: shop-api, cron: 0 9 * * 1, label: Dependency audit, notify: true,
     message: Check the dependencies for security advisories.}
  - {target: release, at: +26h, label: Release 2.4, message: Cut release 2.4 if the board is clear.}
  - {target: translations, cron: 0 17 * * 5, label: Missing strings, enabled: false,
     message: List the strings that have no translation.}

tasks:  # numbered from 1, in this order
  - {title: Add a dark theme, created_by: storefront, assignee: storefront, status: done,
     result: "It follows the system's setting, and has a switch."}
  - {title: Document the webhooks, created_by: shop-api, assignee: docs, status: done}
  - {title: Totals are a cent out with some coupons, created_by: analytics, assignee: checkout,
     status: claimed, priority: urgent, description: 14 orders last week were charged a cent too much.}
  - {title: Page through GET /orders, created_by: mobile, assignee: shop-api, status: claimed}
  - {title: Run migration 042 on staging, created_by: shop-api, assignee: infra, status: claimed,
     priority: high}
  - {title: Cut release 2.4, created_by: release, assignee: release, status: blocked,
     depends_on: [3, 5]}
  - {title: Keep the cart while offline, created_by: mobile, assignee: mobile, status: claimed}
  - {title: Forgive typing mistakes in search, created_by: search}
  - {title: Translate the checkout into Japanese, created_by: translations, priority: low}

# Dollars on a usual working day.
usage: {checkout: 9, shop-api: 11, docs: 3.5, storefront: 6, mobile: 5, infra: 2, release: 1,
        search: 3, analytics: 4, translations: 1.2}
near_the_limit: analytics
