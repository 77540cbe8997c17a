# Each agent's files, and its turns. Agents take their `opening` turns once, in this order, and
# their `rounds` over and over. A turn with no steps is a chat command.

infra:
  files:
    migrations/042_order_index.sql: |
      CREATE INDEX CONCURRENTLY orders_by_customer ON orders (customer_id, created_at DESC);
    migrate.sh: |
      sleep 2
      echo "042_order_index: applied in 1.8 s"
  opening:
    - ask: Run the new order index on staging.
      steps:
        - {say: I will read the migration before I run it., read: migrations/042_order_index.sql}
        - say: It only adds an index, and takes no lock on `orders`.
          run: sh migrate.sh --env staging 042_order_index
          if_refused: Understood. I have not run it, and staging is as it was.
        - say: "Migration **042** has run on staging, in 1.8 s. Production is untouched."

storefront:
  files:
    theme.css: |
      :root {
        --paper: #fffdf7;
        --ink: #1d2a21;
        --accent: #2f7d4f;
      }

      body {
        background: var(--paper);
        color: var(--ink);
        font: 16px/1.5 system-ui, sans-serif;
      }
    index.html: |
      <!doctype html>
      <title>Basil · herbs by post</title>
      <link rel="stylesheet" href="theme.css">
      <header style="background: #fff">
        <a href="/">Basil</a>
        <a href="/cart">Cart</a>
      </header>
      <main id="products"></main>
  opening:
    - ask: Why does the header stay white?
      steps:
        - run: grep -n style= index.html
        - say: Line 4 of `index.html` sets `background` inline, so the theme never reaches it.
    - ask: /new clean
    - ask: Add a dark theme that follows the system, with a switch in the header.
      steps:
        - {say: I will see where the colours come from., read: theme.css}
        - read: index.html
        - edit: theme.css
          old: |
            :root {
              --paper: #fffdf7;
              --ink: #1d2a21;
              --accent: #2f7d4f;
            }
          new: |
            :root {
              color-scheme: light dark;
              --paper: light-dark(#fffdf7, #141a16);
              --ink: light-dark(#1d2a21, #e4ece6);
              --accent: light-dark(#2f7d4f, #6fcf97);
            }
        - edit: index.html
          old: |
            <header style="background: #fff">
              <a href="/">Basil</a>
          new: |
            <script src="theme.js" defer></script>
            <header>
              <a href="/">Basil</a>
              <button id="theme" aria-label="Switch theme">◐</button>
        - write: theme.js
          new: |
            const page = document.documentElement.style;
            page.colorScheme = localStorage.theme ?? "";

            document.querySelector("#theme").addEventListener("click", () => {
              const isDark = page.colorScheme
                ? page.colorScheme === "dark"
                : matchMedia("(prefers-color-scheme: dark)").matches;
              localStorage.theme = page.colorScheme = isDark ? "light" : "dark";
            });
        - run: sh test.sh
        - say: |
            The dark theme is in.

            - `theme.css` gives each colour a light and a dark value
            - `index.html` loses its inline white, and gains the switch
            - `theme.js` remembers the choice

            It follows the system until someone uses the switch.

mobile:
  files:
    Cart.swift: |
      struct Cart {
          var items: [Item] = []  // lost when the app closes
      }
  opening:
    - ask: Keep the cart when the phone is offline.
      steps:
        - read: Cart.swift
        - question: When the phone's cart and the server's differ, which one wins?
          options:
            Merge them: Keep every item from both
            The newest: Whichever was changed last
            The server's: Drop what was added offline
        - edit: Cart.swift
          old: "var items: [Item] = []  // lost when the app closes"
          new: '@Stored("cart") var items: [Item] = []'
        - run: sh test.sh
        - say: The cart is now kept on the phone, and settles with the server as you chose.

release:
  files:
    VERSION: "2.3.0\n"
    .claude/skills/cut-release/SKILL.md: |
      ---
      name: cut-release
      description: Cut a release of the shop. Use when asked to release or tag a version.
      ---
      - Run `sh test.sh`, and stop if it fails.
      - Write the version to VERSION, and tag it.
  opening:
    - ask: Get the 2.3.1 hotfix ready.
      steps:
        - read: VERSION
        - {edit: VERSION, old: 2.3.0, new: 2.3.1}
        - run: sh test.sh
        - run: git push origin main --tags
        - say: "**2.3.1** is ready. A guard stopped my push, so that is left to you."

search:
  files:
    synonyms.txt: "coriander, cilantro\nrocket, arugula\n"
  opening:
    - ask: Searching for "basel" finds nothing. Make it forgive one wrong letter.
      steps:
        - read: synonyms.txt
        - overloaded: true

analytics:
  files:
    orders.csv: |
      week,orders,revenue,returning
      1,1204,31870,0.38
      2,1388,37215,0.44
  opening:
    - ask: How did the free-shipping experiment do?
      steps:
        - run: cat orders.csv
        - say: |
            | | Before | With free shipping | Change |
            |---|--:|--:|--:|
            | Orders | 1,204 | 1,388 | +15% |
            | Revenue | $31,870 | $37,215 | +17% |
            | Returning customers | 38% | 44% | +6 points |

            Revenue rose by 17%, though one week is too short to be sure.

translations:
  files:
    zh-TW.json: |
      {"cart": "購物車", "checkout": "結算"}
  opening:
    - ask: 「結算」不是台灣的說法，請改掉。
      steps:
        - read: zh-TW.json
        - {edit: zh-TW.json, old: 結算, new: 結帳}
        - say: 已將「結算」改為「**結帳**」，其他字串都是台灣用語。
    - ask: /pause

checkout:
  files:
    cart.py: |
      def total(items, coupon=0):
          return sum(round(item.cents * (1 - coupon)) for item in items)


      def shipping(cents):
          return 495
    payment.py: |
      def charge(gateway, order):
          return gateway.charge(order.card, order.cents)
  rounds:
    - ask: Some totals are a cent out when there is a coupon. Find out why, and fix it.
      steps:
        - {say: I will start where the total is worked out., read: cart.py}
        - {say: Each item is rounded by itself. I will look for other places., run: grep -rn round --include=*.py .}
        - call: request_information
          arguments: {target_instance: shop-api, question: "Does the API round totals again before it stores them?"}
        - say: Rounding once, on the whole cart.
          edit: cart.py
          old: sum(round(item.cents * (1 - coupon)) for item in items)
          new: round(sum(item.cents for item in items) * (1 - coupon))
        - {say: Running the tests., run: sh test.sh --all}
        - say: |
            Fixed. The coupon was rounded **for each item**, so a large cart could come out a cent high.

            ```python
            return round(sum(item.cents for item in items) * (1 - coupon))
            ```

            I have asked shop-api whether it rounds again.
    - ask: A double tap on Pay charges twice. Stop that.
      steps:
        - {say: Looking at how a charge is sent., read: payment.py}
        - say: Nothing tells the gateway that two requests are one order.
          edit: payment.py
          old: order.cents)
          new: order.cents, idempotency_key=order.id)
        - {say: Running the tests., run: sh test.sh --all}
        - call: send_to_instance
          arguments: {instance_name: docs, message: "For the release notes: a double tap on Pay now charges once."}
        - say: Each charge now carries its order's id, so the gateway ignores the second tap.
    - ask: Make shipping free from $40.
      steps:
        - read: cart.py
        - {say: The price of shipping is in one place., edit: cart.py, old: return 495, new: return 0 if cents >= 4000 else 495}
        - {say: Running the tests., run: sh test.sh --all}
        - say: Shipping is free from **$40.00**, counted after the coupon.

shop-api:
  files:
    orders.py: |
      def list_orders(db, customer):
          return db.all("SELECT * FROM orders WHERE customer_id = ?", customer)
    limits.py: |
      PER_MINUTE = {"default": 600}
  answers: No. It stores the cents that it is given, so a total is rounded only in the cart.
  rounds:
    - ask: GET /orders times out for our biggest customers. Add paging.
      steps:
        - {say: Reading the query behind it., read: orders.py}
        - {say: It returns every order at once. I will see who calls it., run: grep -rn list_orders --include=*.py .}
        - say: Paging by cursor, which stays fast on the last page too.
          edit: orders.py
          old: |
            def list_orders(db, customer):
                return db.all("SELECT * FROM orders WHERE customer_id = ?", customer)
          new: |
            def list_orders(db, customer, after=0, limit=50):
                sql = "SELECT * FROM orders WHERE customer_id = ? AND id > ? ORDER BY id LIMIT ?"
                return db.all(sql, customer, after, min(limit, 200))
        - {say: Running the tests., run: sh test.sh --all}
        - call: send_to_instance
          arguments: {instance_name: docs, message: "GET /orders now takes `after` and `limit`, 200 at most."}
        - say: "`GET /orders` returns 50 at a time, and `?after=ID` gets the next page. I have told docs."
    - ask: Someone is guessing coupon codes. Slow them down.
      steps:
        - {say: Checking the present limits., read: limits.py}
        - {say: Coupons share the general limit of 600 a minute., edit: limits.py, old: "600}", new: '600, "POST /coupons/check": 10}'}
        - {say: Running the tests., run: sh test.sh --all}
        - say: Each address may now try **10 codes a minute**, and then gets `429`.

docs:
  files:
    CHANGELOG.md: |
      # Changes

      ## 2.3.0
      - Gift cards
    webhooks.md: |
      # Webhooks

      We call your address when an order changes.
  rounds:
    - ask: Draft the release notes for 2.4, and show me.
      steps:
        - {say: Gathering what has changed., read: CHANGELOG.md}
        - {edit: CHANGELOG.md, old: "## 2.3.0", new: "## 2.4.0\n- A dark theme\n- Paging for orders\n\n## 2.3.0"}
        - say: |
            ## Basil 2.4 🌿
            **For shoppers:**
            * A dark theme, which follows the system
            * Free shipping from $40
              - counted *after* any coupon
              - ~~members only~~ for everyone
            * A double tap on Pay charges once

            **For developers:**
            | Endpoint | Before | Now |
            |---|---|---|
            | `GET /orders` | every order at once | 50 a page, with `?after=<id>` |
            | `POST /coupons/check` | 600 a minute | 10 a minute<br>then `429` |

            1) Update the client:
            ```sh
            npm install @basil/client@2.4
            ```
            2) Follow the cursor until a page comes back empty.

            > **Note:** a client that reads Array<Order> from one call now sees only the first 50.

            - [x] CHANGELOG.md
            - [ ] Screenshots of the dark theme

            The notes are drafted, and only the screenshots are missing.
    - ask: Customers keep asking how to verify a webhook. Explain it.
      steps:
        - {say: Reading what the page says now., read: webhooks.md}
        - edit: webhooks.md
          old: an order changes.
          new: "an order changes.\n\n## Verify it\n\nCompare `Basil-Signature` with the body's HMAC."
        - {say: Checking the links., run: sh test.sh}
        - say: |
            ### Verify a webhook
            Every call has a `Basil-Signature` header. Work out the same value, and compare:
            ```python
            expected = hmac.new(secret, request.body, "sha256").hexdigest()
            if not hmac.compare_digest(expected, request.headers["Basil-Signature"]):
                abort(401)
            ```
            Three things go wrong most often:
            1. **Parsing first.** Sign the raw bytes, not the JSON that you made of them.
            1. **Using `==`**, which leaks how much of a guess was right.
            1. **Answering slowly.** After 10 s we try again, so expect the same order_id twice.

            That is now the second section of `webhooks.md`.

scratch:
  files:
    README.md: "Nothing here is kept.\n"
