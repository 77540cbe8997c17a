"""The gatekeeper's speed, its memory, and what survives it: `python -m benchmarks.gatekeeper`.

The planted sentences are model-written and model-labelled. Some have no keyword on purpose.
"""

import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from reflection.gatekeeper.digest import DigestLimits, digest
from reflection.gatekeeper.history import HistoryTurn, write_history
from reflection.gatekeeper.sentences import split_sentences

HISTORIES = 50
TURNS = 200
PLANTED = 5  # of each kind in one history: within the default limits, so all could survive

DECISIONS = [
    "We decided to keep sessions in Redis with a seven-day expiry.",
    "OK, let's go with PostgreSQL 16 for the ledger.",
    "After comparing both, I'm going with Vite for the front-end build.",
    "Passwords must be hashed with argon2id.",
    "From now on, every public endpoint lives under /v2.",
    "Forget GraphQL, plain REST is enough for us.",
    "Tailwind it is.",
    "The team settled on trunk-based development.",
    "Never call the payment provider from a request handler.",
    "We're dropping support for Node 18.",
    "Store amounts as integer cents rather than floats.",
    "I talked to Priya and the answer is Frankfurt for the primary region.",
    "Decidimos hospedar as imagens no R2.",
    "Vamos de RabbitMQ para as filas.",
    "O relatório mensal sai em PDF, ponto final.",
    "我們決定用 JWT，過期時間 24 小時。",
    "圖表改用 ECharts。",
    "那就照第二個方案，前後端分開部署。",
]
OPEN_TASKS = [
    "TODO: add an index on invoices.customer_id.",
    "We still need to write the rollback runbook.",
    "Don't forget to renew the staging certificate.",
    "The next step is load-testing the checkout flow.",
    "Someone should ask legal about the cookie banner.",
    "I haven't got round to the accessibility audit.",
    "Could you benchmark the CSV importer before Friday?",
    "The German translation isn't finished.",
    "Let's come back to the flaky webhook retry later.",
    "Follow up with the vendor about SSO pricing.",
    "Falta revisar o contrato de suporte.",
    "Próxima ação: agendar a demonstração com o cliente.",
    "Fica para depois a limpeza dos buckets antigos.",
    "記得備份正式環境的資料庫。",
    "還沒處理退款通知信。",
    "有空再把監控儀表板整理一下。",
]
FINISHED_TASKS = [
    ("TODO: rotate the Mailgun credentials.", "I rotated the Mailgun credentials."),
    ("We need to add rate limiting to the login route.", "Rate limiting on login is in place."),
    ("Remember to update the changelog.", "Changelog updated."),
    ("Next step: migrate the avatars to object storage.", "The avatar migration is complete."),
    ("We still have to fix the Safari date picker.", "The date picker works in Safari now."),
    ("TODO: write docs for the export command.", "Documentation for exporting is done."),
    ("Action item: remove the legacy cron job.", "That old scheduled job is gone."),
    ("Preciso enviar a proposta comercial.", "Já enviei a proposta comercial."),
    ("Tarefa: configurar o domínio novo.", "O domínio novo está configurado."),
    ("待辦：補上註冊流程的單元測試。", "註冊流程的單元測試已經完成。"),
    ("還需要壓縮首頁圖片。", "首頁圖片壓縮好了。"),
]
# The vocabulary was adjusted to these too.
MORE_DECISIONS = [
    "Alright, we'll go with Stripe for billing.",
    "I've chosen pnpm over yarn since the lockfile is smaller.",
    "Uploads are capped at 20 MB, end of discussion.",
    "Let's make the mobile app offline-first.",
    "Don't touch the vendored code under third_party.",
    "We agreed that refunds go through a manual review.",
    "Scrap the microservice idea; it stays one deployable.",
    "All timestamps will be stored in UTC.",
    "Ficou decidido que o suporte atende só em horário comercial.",
    "A gente fecha com a Hetzner mesmo.",
    "日誌統一用 JSON 格式輸出。",
    "舊版 API 保留到年底再下架。",
]
MORE_TASKS = [
    "The privacy policy still needs a lawyer's eye.",
    "Remind me to cancel the Heroku plan.",
    "What's left is wiring up the password reset email.",
    "I'll add pagination to the orders list tomorrow.",
    "We owe the client a status report.",
    "FIXME: the thumbnail job leaks file handles.",
    "Nobody has tried the installer on Windows yet.",
    "Temos que atualizar a planilha de custos.",
    "Depois a gente vê a questão do backup.",
    "接下來要串接金流。",
    "別忘了通知客服團隊。",
    "搜尋功能下個版本再做。",
]
MORE_FINISHED = [
    ("TODO: bump the Docker base image.", "Bumped the Docker base image to bookworm."),
    ("We need to enable two-factor for admins.", "Two-factor is enabled for admins."),
    ("Remember to send the invoice to Acme.", "The Acme invoice went out this morning."),
    ("Next step: set up error tracking.", "Finished setting up error tracking."),
    ("Follow-up: delete the unused feature flags.", "All the unused feature flags are deleted."),
    ("Falta publicar as notas da versão.", "Publiquei as notas da versão."),
    ("記得調整逾時設定。", "逾時設定已調整為 30 秒。"),
    ("待辦：翻譯說明頁。", "說明頁翻好囉。"),
]
# Written after the vocabulary was last changed. Once it is adjusted to these, write new ones.
UNSEEN_DECISIONS = [
    "Right, SQLite wins; we don't need a server for this.",
    "We've decided against a native app for now.",
    "Let's standardise on ISO dates in every export.",
    "I'd rather keep the monorepo, so that's what we'll do.",
    "Sessions expire after 30 minutes of inactivity, as discussed.",
    "Go with the blue variant for the landing page.",
    "Search will run on Meilisearch instead of Elastic.",
    "No ORMs in the reporting service, period.",
    "The board approved moving the launch to March.",
    "Optamos por cobrar mensalmente.",
    "Então fica assim: deploy só às terças.",
    "Vamos ficar com o plano gratuito do Sentry.",
    "快取就放在 CDN，不另外架伺服器。",
    "最後選擇 Flutter 做行動版。",
    "權限改成以角色為單位來管理。",
]
UNSEEN_TASKS = [
    "We still have to sort out the VAT rounding.",
    "The onboarding emails are on my list for Monday.",
    "I haven't written the upgrade guide yet.",
    "Next up is the audit log viewer.",
    "TODO(sam): drop the temporary admin account.",
    "Make sure to warn support before the maintenance window.",
    "Dark mode can wait until after the beta.",
    "One loose end: the sitemap is stale.",
    "We'll need to renegotiate the SMS contract.",
    "Ainda falta traduzir os e-mails de cobrança.",
    "Fiquei de ligar para o contador.",
    "Seria bom revisar as permissões na sexta.",
    "報表匯出的部分還沒做。",
    "之後再補上錯誤訊息的翻譯。",
    "等設計稿出來再調整結帳頁。",
]
UNSEEN_FINISHED = [
    ("TODO: archive last year's tickets.", "Last year's tickets have been archived."),
    ("We need to shrink the JavaScript bundle.", "I got the bundle down to 180 kB."),
    ("Remember to invite Dana to the repo.", "Invited Dana to the repository."),
    ("Next step: add a health endpoint.", "The health endpoint is live."),
    ("TODO: fix the timezone bug in reminders.", "That timezone bug is fixed now."),
    ("Don't forget to back up the wiki.", "The wiki backup finished overnight."),
    ("Action item: book the penetration test.", "The pentest is booked for the 14th."),
    ("We still need to proofread the terms.", "I went through the terms and found two typos."),
    ("Precisamos trocar a senha do banco.", "Troquei a senha do banco."),
    ("Pendente: aprovar o layout da fatura.", "O layout da fatura foi aprovado."),
    ("待辦：升級 Redis 版本。", "Redis 已經升級到 7.2。"),
    ("記得關掉測試用的機器。", "測試機關掉了。"),
]
# Everyday talk, with the words that mislead a keyword search.
CHATTER = {
    "USER": [
        "What does {file} do with the {thing}?",
        "Can you show me the {thing} part again?",
        "Thanks, that makes sense.",
        "Hmm, the {thing} looks odd on my machine.",
        "Should we use a helper for the {thing}?",
        "I never noticed that in {file}.",
        "Pode explicar o {file}?",
        "幫我看一下 {file} 第 {n} 行。",
    ],
    "ASSISTANT": [
        "I read {file} and it has {n} lines about the {thing}.",
        "The {thing} is built in {file}. It is called from {n} places.",
        "I ran the suite and {n} tests passed.",
        "I need to look at {file} first.",
        "I'll use grep to find the {thing}.",
        "That happens because the {thing} is loaded lazily.",
        "The background task for the {thing} always logs its start.",
        "I fixed a typo in {file}.",
        "Li o arquivo {file} e ele parece correto.",
        "{file} 裡面有 {n} 個函式。看起來沒有問題。",
    ],
}
THINGS = ["parser", "router", "cache", "sidebar", "serializer", "worker", "template", "logger"]


def chatter(rng: random.Random, count: int) -> Iterator[HistoryTurn]:
    for index in range(count):
        role = ("USER", "ASSISTANT")[index % 2]
        file = f"src/{rng.choice(THINGS)}_{rng.randrange(500)}.py"
        values = {"file": file, "thing": rng.choice(THINGS), "n": rng.randrange(2, 900)}
        yield HistoryTurn(role, rng.choice(CHATTER[role]).format(**values))


def speed(lines: int, remarks: int) -> tuple[float, float, float]:
    """Megabytes in, CPU seconds and peak megabytes of the whole command, start-up included.

    Each line has so many `remarks`.
    """
    rng = random.Random(lines)
    notable = [*DECISIONS, *OPEN_TASKS, *(text for pair in FINISHED_TASKS for text in pair)]
    with tempfile.TemporaryDirectory() as folder:
        history = Path(folder, "history.txt")
        with history.open("w", encoding="utf-8") as file:
            for index, turn in enumerate(chatter(rng, lines)):
                more = "".join(f" {other.text}" for other in chatter(rng, remarks - 1))
                extra = f" {rng.choice(notable)[:-1]} (#{index})." if rng.random() < 0.2 else ""
                file.write(write_history([HistoryTurn(turn.role, turn.text + more + extra)]))
        command = [sys.executable, "-m", "agend", "gatekeeper", "--history", str(history)]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit("agend gatekeeper failed")
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return history.stat().st_size / 1e6, usage.ru_utime + usage.ru_stime, peak


def survival(
    name: str, all_decisions: list[str], all_tasks: list[str], all_finished: list[tuple[str, str]]
) -> None:
    limits = DigestLimits()
    kept: Counter[tuple[str, str]] = Counter()
    misses: set[str] = set()
    listed = 0
    for seed in range(HISTORIES):
        rng = random.Random(seed)
        decisions, tasks = rng.sample(all_decisions, PLANTED), rng.sample(all_tasks, PLANTED)
        finished = rng.sample(all_finished, PLANTED)
        turns = list(chatter(rng, TURNS))
        places = iter(rng.sample(range(TURNS), 4 * PLANTED))
        for group in [*((text,) for text in decisions + tasks), *finished]:
            for text, place in zip(group, sorted(next(places) for _ in group), strict=True):
                turns[place] = HistoryTurn(turns[place].role, f"{turns[place].text} {text}")
        found = digest(turns, limits, str)
        summary = [sentence.text for sentence in found.sentences]
        every = [sentence for turn in turns for sentence, _ in split_sentences(turn.text)]
        baseline = every[-(limits.sentences + limits.pending) :]
        listed += len(found.pending)
        for kind, planted, output, wanted in (
            ("decisions kept", decisions, summary, True),
            ("open tasks kept", tasks, found.pending, True),
            ("finished tasks still listed", [task for task, _ in finished], found.pending, False),
        ):
            for text in planted:
                kept[kind, "gatekeeper"] += text in output
                kept[kind, "baseline"] += text in baseline
                if (text in output) != wanted:
                    misses.add(f"{kind}: {text}")
    print(
        f"\n{name}: {HISTORIES} histories of {TURNS} turns; of {HISTORIES * PLANTED} planted each:"
    )
    print(f"{'':30}{'gatekeeper':>12}{'last 14 sentences':>20}")
    for kind in dict.fromkeys(kind for kind, _ in kept):
        print(f"{kind:30}{kept[kind, 'gatekeeper']:>12}{kept[kind, 'baseline']:>20}")
    print(f"Tasks listed in all: {listed}")
    print("\nWrong at least once:", *sorted(misses), sep="\n  ")


def main() -> None:
    print(f"{'lines':>8}{'input MB':>10}{'CPU s':>8}{'peak MB':>9}")
    for lines, remarks in ((25_000, 1), (100_000, 1), (400_000, 1), (100_000, 3)):
        size, seconds, peak = speed(lines, remarks)
        print(f"{lines:>8}{size:>10.1f}{seconds:>8.2f}{peak:>9.0f}")
    survival("Development wording", DECISIONS, OPEN_TASKS, FINISHED_TASKS)
    survival("More development wording", MORE_DECISIONS, MORE_TASKS, MORE_FINISHED)
    survival("Unseen wording", UNSEEN_DECISIONS, UNSEEN_TASKS, UNSEEN_FINISHED)


if __name__ == "__main__":
    main()
