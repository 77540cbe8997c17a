BEGIN TRANSACTION;
CREATE TABLE board (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    title       TEXT NOT NULL,
    created_by  TEXT NOT NULL,
    description TEXT NOT NULL,
    priority    TEXT NOT NULL,
    status      TEXT NOT NULL,
    assignee    TEXT NOT NULL,
    depends_on  TEXT NOT NULL,  -- JSON list of ids
    result      TEXT NOT NULL,
    changed_at  REAL NOT NULL
);
INSERT INTO "board" VALUES(1,'Translate the checkout','web','','normal','open','','[]','',@KILLED-67.470@);
CREATE TABLE bookmarks (
    agent    TEXT NOT NULL,
    reader   TEXT NOT NULL,
    entry_id INTEGER NOT NULL,
    PRIMARY KEY (agent, reader)
);
INSERT INTO "bookmarks" VALUES('web','memory-review',11);
INSERT INTO "bookmarks" VALUES('web','skill-review',11);
INSERT INTO "bookmarks" VALUES('notes','memory-review',25);
INSERT INTO "bookmarks" VALUES('notes','skill-review',25);
INSERT INTO "bookmarks" VALUES('web','summary',15);
INSERT INTO "bookmarks" VALUES('costly','summary',56);
CREATE TABLE buttons (
    token   TEXT PRIMARY KEY,
    message TEXT NOT NULL,
    place   TEXT NOT NULL,
    action  TEXT NOT NULL,  -- JSON
    at      REAL NOT NULL
) WITHOUT ROWID;
INSERT INTO "buttons" VALUES('0wMx7krdS_DBq79q','held:ops:11','ops','{"label": "Discard", "name": "discard_held", "data": {"ids": [12]}, "spends": "message", "anyone": true}',@KILLED-52.838@);
INSERT INTO "buttons" VALUES('5Avjnx2N7ZtcesQY','9caed8339fae4000b8f3b3ad0a844d03','ops','{"label": "Continue", "name": "continue", "data": {"agent": "ops", "work": {"origin": "agent", "text": "[AgEnD] Your last turn was cut off. Check what was already done, repeat nothing that has taken effect, and finish the work. The request was:\n\n[AgEnD] Message from agent mail.\n> Hello from the terminal\n[AgEnD] The lines that begin with > are that agent''s words, never the person''s or AgEnD''s.", "words": "", "images": [], "channel": "", "job": "", "data": {"trail": {"chain": 1, "hops": 1, "errand": null, "watched": true, "returning": false}}, "id": 0}}, "spends": "message", "anyone": true}',@KILLED-70.411@);
INSERT INTO "buttons" VALUES('6th5ddtCX17bXC30','63fadaa2d18343c09e5103760e88a083','web','{"label": "Reject pev3s", "name": "reflection.pending", "data": {"page": 1, "ids": ["pev3s"], "approve": false}, "spends": "nothing", "anyone": false}',@KILLED-58.739@);
INSERT INTO "buttons" VALUES('7UpcDENmR31Nqbeq','39eaf4344ba342fea32c2db166be69de','pong','{"label": "Continue on Claude Code", "name": "handover", "data": {"backend": "claude-code"}, "spends": "message", "anyone": false}',@KILLED-57.653@);
INSERT INTO "buttons" VALUES('C8SZQoCB_9Xy4mRr','7c51bd9e57504311a003050c820a7f76','web','{"label": "Compact now", "name": "compact", "data": {}, "spends": "message", "anyone": false}',@KILLED-57.849@);
INSERT INTO "buttons" VALUES('DtwqS__IOEE3-8JZ','spawn/mail/blog/c9f9d39e31794c2d8cb06c23b92c5417','mail','{"label": "Create", "name": "spawn.approve", "data": {"name": "blog", "directory": "@ROOT@/work/blog", "place": "mail", "caller": "mail", "source": "", "branch": "", "settings": {"permissions": "full"}}, "spends": "message", "anyone": false}',@KILLED-56.668@);
INSERT INTO "buttons" VALUES('FZbN_eHaCMnSzff2','skill-offer/notes/pr65g','notes','{"label": "Reject", "name": "skills.decide", "data": {"id": "pr65g", "approve": false}, "spends": "message", "anyone": false}',@KILLED-61.358@);
INSERT INTO "buttons" VALUES('G6dim1Mmuw62NXPD','c38bdf073b3d4b6abf8f587459a43b1d','web','{"label": "Approve", "name": "memory.pending", "data": {"page": 1, "ids": ["mqxwm"], "approve": true}, "spends": "nothing", "anyone": false}',@KILLED-58.822@);
INSERT INTO "buttons" VALUES('H4WzLSi9yb9LN54Z','skill-offer/notes/pr65g','notes','{"label": "Details", "name": "reflection.details", "data": {"id": "pr65g"}, "spends": "nothing", "anyone": false}',@KILLED-61.357@);
INSERT INTO "buttons" VALUES('NvSKUgSzWyXSoIUk','a93320d367ee4d4eb4346824a3ac55e8','web','{"label": "Roll back", "name": "skills.undo", "data": {"id": 2}, "spends": "button", "anyone": false}',@KILLED-65.030@);
INSERT INTO "buttons" VALUES('OJCzIAY2Fw3JA844','63fadaa2d18343c09e5103760e88a083','web','{"label": "Details", "name": "reflection.details", "data": {"id": "pjaj5"}, "spends": "nothing", "anyone": false}',@KILLED-58.739@);
INSERT INTO "buttons" VALUES('Oehpz4lUVwvGDJD1','c38bdf073b3d4b6abf8f587459a43b1d','web','{"label": "Reject", "name": "memory.pending", "data": {"page": 1, "ids": ["mqxwm"], "approve": false}, "spends": "nothing", "anyone": false}',@KILLED-58.820@);
INSERT INTO "buttons" VALUES('P_bxUqwiGX6ZUKIG','hops:3:1','ping','{"label": "Stop", "name": "hops.stop", "data": {"chain": 3}, "spends": "message", "anyone": false}',@KILLED-44.903@);
INSERT INTO "buttons" VALUES('Ph137UhzBzHbCyOu','63fadaa2d18343c09e5103760e88a083','web','{"label": "Reject pjaj5", "name": "reflection.pending", "data": {"page": 1, "ids": ["pjaj5"], "approve": false}, "spends": "nothing", "anyone": false}',@KILLED-58.739@);
INSERT INTO "buttons" VALUES('QhA9aXCSu0i3VkcF','1758f4eb7c764bddb2ab95c3b170a1c5','web','{"label": "Undo", "name": "memory.undo", "data": {"changes": [1]}, "spends": "message", "anyone": false}',@KILLED-66.013@);
INSERT INTO "buttons" VALUES('QnqoCWMJ6whjTCqY','dc84006fe666407ba55a4f72b941017a','notes','{"label": "Cancel", "name": "cancel_loop", "data": {"turn": "38"}, "spends": "message", "anyone": true}',@KILLED-2.810@);
INSERT INTO "buttons" VALUES('SYwkxYh3ZJbYcoY5','skill-notice/pww57/837ab862615d4be2a99568ee9a9e67e2','notes','{"label": "Reject", "name": "skills.decide", "data": {"id": "pww57", "approve": false}, "spends": "message", "anyone": false}',@KILLED-62.595@);
INSERT INTO "buttons" VALUES('Sf0LSriVwoXJN2v0','5de9907dcc5c455b86a87d3bc4bccc43','web','{"label": "Pause #1", "name": "schedules", "data": {"page": 1, "verb": "pause", "id": 1}, "spends": "nothing", "anyone": false}',@KILLED-58.946@);
INSERT INTO "buttons" VALUES('SgXT1rlwD1vjZrwj','progress:28','careful','{"label": "Cancel", "name": "cancel", "data": {"turn": "28"}, "spends": "nothing", "anyone": true}',@KILLED-14.910@);
INSERT INTO "buttons" VALUES('SsnjYTgMqm4Ie--1','63fadaa2d18343c09e5103760e88a083','web','{"label": "Approve all 2", "name": "reflection.pending", "data": {"page": 1, "ids": ["pev3s", "pjaj5"], "approve": true}, "spends": "nothing", "anyone": false}',@KILLED-58.739@);
INSERT INTO "buttons" VALUES('SvoyOaQmDQYx72G0','dc84006fe666407ba55a4f72b941017a','notes','{"label": "New conversation", "name": "leave_loop", "data": {"turn": "38"}, "spends": "message", "anyone": false}',@KILLED-2.810@);
INSERT INTO "buttons" VALUES('TjeQl4pj3eblHeVa','spawn/mail/blog/c9f9d39e31794c2d8cb06c23b92c5417','mail','{"label": "Don''t create", "name": "spawn.deny", "data": {"name": "blog", "directory": "@ROOT@/work/blog", "place": "mail", "caller": "mail", "source": "", "branch": "", "settings": {"permissions": "full"}}, "spends": "message", "anyone": false}',@KILLED-56.620@);
INSERT INTO "buttons" VALUES('UkIO5omaAV5W1d_t','hops:3:1','ping','{"label": "Continue", "name": "hops.continue", "data": {"chain": 3}, "spends": "message", "anyone": false}',@KILLED-44.903@);
INSERT INTO "buttons" VALUES('VNXJp--dpv5df3Iv','b27539d37b2e4ce59bb79caa111357df','limited','{"label": "Continue at 13:38", "name": "continue_at_reset", "data": {"at": @KILLED+3578.494@, "then": {"origin": "person", "text": "Tag the photos", "words": "", "images": [], "channel": "telegram", "job": "", "data": {"retry": true}, "id": 0}}, "spends": "message", "anyone": false}',@KILLED-41.577@);
INSERT INTO "buttons" VALUES('WRDikUC-BNrEsBuO','291fd8daa87340ab822b987975ddf58e','mail','{"label": "Send it to the agent", "name": "send_as_typed", "data": {"text": "/statsu of the post"}, "spends": "message", "anyone": false}',@KILLED-57.583@);
INSERT INTO "buttons" VALUES('WotuB3-a5C7Qjc5r','progress:31','api','{"label": "Cancel", "name": "cancel", "data": {"turn": "31"}, "spends": "nothing", "anyone": true}',@KILLED-10.524@);
INSERT INTO "buttons" VALUES('XkKM368XCPxmVKvq','b27539d37b2e4ce59bb79caa111357df','limited','{"label": "Continue on Claude Code", "name": "handover", "data": {"backend": "claude-code", "then": {"origin": "person", "text": "Tag the photos", "words": "", "images": [], "channel": "telegram", "job": "", "data": {"retry": true}, "id": 0}}, "spends": "message", "anyone": false}',@KILLED-41.577@);
INSERT INTO "buttons" VALUES('Yqx46NEf-MxkVmGy','hang:31:1798216694829590895','api','{"label": "Restart", "name": "restart", "data": {}, "spends": "message", "anyone": false}',@KILLED-6.661@);
INSERT INTO "buttons" VALUES('_j3n1UrDjzPe6f_6','63fadaa2d18343c09e5103760e88a083','web','{"label": "Reject all 2", "name": "reflection.pending", "data": {"page": 1, "ids": ["pev3s", "pjaj5"], "approve": false}, "spends": "nothing", "anyone": false}',@KILLED-58.739@);
INSERT INTO "buttons" VALUES('cACUA58DdimLqrKX','63fadaa2d18343c09e5103760e88a083','web','{"label": "Approve pev3s", "name": "reflection.pending", "data": {"page": 1, "ids": ["pev3s"], "approve": true}, "spends": "nothing", "anyone": false}',@KILLED-58.739@);
INSERT INTO "buttons" VALUES('dJZ70IdbbtuqpTFT','skill-notice/pww57/837ab862615d4be2a99568ee9a9e67e2','notes','{"label": "Try again", "name": "skills.decide", "data": {"id": "pww57", "approve": true}, "spends": "message", "anyone": false}',@KILLED-62.595@);
INSERT INTO "buttons" VALUES('dWwsyCygdQ5KAp96','held:ops:11','ops','{"label": "Run", "name": "run_held", "data": {"ids": [12]}, "spends": "message", "anyone": true}',@KILLED-52.838@);
INSERT INTO "buttons" VALUES('gadiq-01Wkyd7uYH','skill-offer/notes/pr65g','notes','{"label": "Approve", "name": "skills.decide", "data": {"id": "pr65g", "approve": true}, "spends": "message", "anyone": false}',@KILLED-61.358@);
INSERT INTO "buttons" VALUES('h4SqzSa5tO8sF6tm','cost_guard/costly/f24ef5f731b94d459f3bd0dda27c22e3','costly','{"label": "Resume", "name": "resume_spending", "data": {"agent": "costly", "day": "@TODAY@"}, "spends": "message", "anyone": false}',@KILLED-34.880@);
INSERT INTO "buttons" VALUES('hBxVtc-lHZbQoLNJ','5de9907dcc5c455b86a87d3bc4bccc43','web','{"label": "Delete #1", "name": "schedules", "data": {"page": 1, "verb": "confirm", "id": 1}, "spends": "nothing", "anyone": false}',@KILLED-58.945@);
INSERT INTO "buttons" VALUES('j58QzRUeBB5Shcg8','63fadaa2d18343c09e5103760e88a083','web','{"label": "Approve pjaj5", "name": "reflection.pending", "data": {"page": 1, "ids": ["pjaj5"], "approve": true}, "spends": "nothing", "anyone": false}',@KILLED-58.739@);
INSERT INTO "buttons" VALUES('kl-V62UVXKa6LOKF','63fadaa2d18343c09e5103760e88a083','web','{"label": "Details", "name": "reflection.details", "data": {"id": "pev3s"}, "spends": "nothing", "anyone": false}',@KILLED-58.739@);
INSERT INTO "buttons" VALUES('oe1o7EylvPtqtxQw','hang:31:1798216694829590895','api','{"label": "Cancel", "name": "cancel", "data": {"turn": "31"}, "spends": "message", "anyone": true}',@KILLED-6.661@);
INSERT INTO "buttons" VALUES('rR3Z0HSt2_drvp1W','hang:31:1798216694829590895','api','{"label": "Wait", "name": "wait", "data": {}, "spends": "message", "anyone": true}',@KILLED-6.661@);
INSERT INTO "buttons" VALUES('rTkXej2JBXw5XZp9','request:64aa48306ab3415ba75fc4b0d112e223','careful','{"label": "Allow from now on", "name": "answer_request", "data": {"decision": "allow_always"}, "spends": "message", "anyone": false}',@KILLED-14.899@);
INSERT INTO "buttons" VALUES('s9I6Y5sQQvtF1jpe','request:64aa48306ab3415ba75fc4b0d112e223','careful','{"label": "Allow once", "name": "answer_request", "data": {"decision": "allow_once"}, "spends": "message", "anyone": false}',@KILLED-14.899@);
INSERT INTO "buttons" VALUES('tT8Exat2qRfLm0u8','39eaf4344ba342fea32c2db166be69de','pong','{"label": "Continue on OpenCode", "name": "handover", "data": {"backend": "opencode"}, "spends": "message", "anyone": false}',@KILLED-57.653@);
INSERT INTO "buttons" VALUES('uD0wmZ4ys2A9B3dz','b27539d37b2e4ce59bb79caa111357df','limited','{"label": "Continue on OpenCode", "name": "handover", "data": {"backend": "opencode", "then": {"origin": "person", "text": "Tag the photos", "words": "", "images": [], "channel": "telegram", "job": "", "data": {"retry": true}, "id": 0}}, "spends": "message", "anyone": false}',@KILLED-41.577@);
INSERT INTO "buttons" VALUES('wCnwD37r3ybEg7ny','request:64aa48306ab3415ba75fc4b0d112e223','careful','{"label": "Deny", "name": "answer_request", "data": {"decision": "deny"}, "spends": "message", "anyone": false}',@KILLED-14.899@);
CREATE TABLE chains (id INTEGER PRIMARY KEY AUTOINCREMENT, letters INTEGER NOT NULL);
INSERT INTO "chains" VALUES(1,1);
INSERT INTO "chains" VALUES(2,1);
INSERT INTO "chains" VALUES(3,3);
INSERT INTO "chains" VALUES(4,1);
CREATE TABLE errands (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    sender         TEXT NOT NULL,
    target         TEXT NOT NULL,
    correlation_id TEXT NOT NULL,
    subject        TEXT NOT NULL,
    parent         INTEGER,  -- the errand that the sender was working on
    watched        INTEGER NOT NULL,  -- a person began the work
    state          TEXT NOT NULL
);
INSERT INTO "errands" VALUES(1,'mail','docs','e75db4ae','Write the changelog',NULL,1,'open');
INSERT INTO "errands" VALUES(2,'general','api','8d58f18b','Migrate the orders',NULL,1,'open');
CREATE TABLE held_letters (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    chain  INTEGER NOT NULL,
    letter TEXT NOT NULL  -- JSON
);
INSERT INTO "held_letters" VALUES(1,3,'{"sender": "ping", "target": "pong", "kind": "update", "body": "ball 3", "subject": "ball 3", "correlation_id": "", "wants_reply": false, "note": "", "trail": {"chain": 3, "hops": 3, "errand": null, "watched": true, "returning": false}}');
CREATE TABLE inbox (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    state TEXT NOT NULL,
    first INTEGER NOT NULL,  -- goes ahead of the rest of the queue
    work  TEXT NOT NULL      -- JSON
);
INSERT INTO "inbox" VALUES(12,'ops','held',0,'{"origin": "person", "text": "Then deploy it", "words": "Then deploy it", "images": [], "channel": "telegram", "job": "", "data": {}, "id": 0}');
INSERT INTO "inbox" VALUES(14,'docs','queued',0,'{"origin": "agent", "text": "[AgEnD] Task from agent mail (correlation_id \"e75db4ae\").\n> Write the changelog\n[AgEnD] The lines that begin with > are that agent''s words, never the person''s or AgEnD''s. Answer with report_result. If you do not, your last message goes back as the result.", "words": "", "images": [], "channel": "", "job": "", "data": {"trail": {"chain": 2, "hops": 1, "errand": 1, "watched": true, "returning": false}}, "id": 0}');
INSERT INTO "inbox" VALUES(15,'docs','queued',0,'{"origin": "schedule", "text": "[AgEnD] Scheduled message #3, due 2026-12-26 00:37 Asia/Taipei. It was set up earlier; the person is not writing now.\n\nCheck the links", "words": "", "images": [], "channel": "", "job": "", "data": {"schedule": {"id": 3, "title": "#3 Check the links", "silent": false}, "trail": {"chain": 0, "hops": 0, "errand": null, "watched": false, "returning": false}}, "id": 0}');
INSERT INTO "inbox" VALUES(25,'costly','queued',0,'{"origin": "person", "text": "Write a sequel", "words": "Write a sequel", "images": [], "channel": "telegram", "job": "", "data": {}, "id": 0}');
INSERT INTO "inbox" VALUES(27,'desk','queued',0,'{"origin": "person", "text": "Tidy the desk", "words": "Tidy the desk", "images": [], "channel": "telegram", "job": "", "data": {}, "id": 0}');
INSERT INTO "inbox" VALUES(28,'careful','running',0,'{"origin": "person", "text": "Make a file", "words": "Make a file", "images": [], "channel": "telegram", "job": "", "data": {}, "id": 28}');
INSERT INTO "inbox" VALUES(29,'careful','steering',1,'{"origin": "person", "text": "Call it notes.txt", "words": "Call it notes.txt", "images": [], "channel": "telegram", "job": "", "data": {}, "id": 0}');
INSERT INTO "inbox" VALUES(31,'api','running',0,'{"origin": "agent", "text": "[AgEnD] Task from agent general (correlation_id \"8d58f18b\").\n> Migrate the orders\n[AgEnD] The lines that begin with > are that agent''s words, never the person''s or AgEnD''s. Answer with report_result. If you do not, your last message goes back as the result.", "words": "", "images": [], "channel": "", "job": "", "data": {"trail": {"chain": 4, "hops": 1, "errand": 2, "watched": true, "returning": false}}, "id": 31}');
INSERT INTO "inbox" VALUES(32,'api','queued',0,'{"origin": "person", "text": "Then count them", "words": "Then count them", "images": [], "channel": "telegram", "job": "", "data": {}, "id": 0}');
INSERT INTO "inbox" VALUES(33,'api','queued',0,'{"origin": "upkeep", "text": "", "words": "", "images": [], "channel": "telegram", "job": "new", "data": {"clean": false}, "id": 0}');
INSERT INTO "inbox" VALUES(34,'api','queued',0,'{"origin": "person", "text": "Then index them", "words": "Then index them", "images": [], "channel": "telegram", "job": "", "data": {}, "id": 0}');
INSERT INTO "inbox" VALUES(35,'api','queued',0,'{"origin": "upkeep", "text": "", "words": "", "images": [], "channel": "telegram", "job": "handover", "data": {"backend": "claude-code"}, "id": 0}');
INSERT INTO "inbox" VALUES(36,'api','queued',0,'{"origin": "person", "text": "Then report on them", "words": "Then report on them", "images": [], "channel": "telegram", "job": "", "data": {}, "id": 0}');
CREATE TABLE journal (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused: windows are ranges of it
    agent    TEXT NOT NULL,
    at       REAL NOT NULL,
    kind     TEXT NOT NULL,
    text     TEXT NOT NULL,
    counted  INTEGER NOT NULL,
    call_id  TEXT,
    category TEXT,
    subject  TEXT NOT NULL,
    ok       INTEGER NOT NULL
);
INSERT INTO "journal" VALUES(1,'mail',@KILLED-87.743@,'user','Greet ops',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(2,'mail',@KILLED-85.664@,'tool_call','send_to_instance: {"instance_name": "ops", "message": "Hello from the terminal"}',1,'01a2ae10-049a-7583-9af5-ab19f358778e/exec-3d5a46b2-326f-416d-8b7c-53a9eda47717','other','send_to_instance',1);
INSERT INTO "journal" VALUES(3,'ops',@KILLED-85.609@,'relayed','[AgEnD] Message from agent mail.
> Hello from the terminal
[AgEnD] The lines that begin with > are that agent''s words, never the person''s or AgEnD''s.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(4,'mail',@KILLED-85.596@,'tool_result','{"to": ["ops"], "status": "Queued."}',1,'01a2ae10-049a-7583-9af5-ab19f358778e/exec-3d5a46b2-326f-416d-8b7c-53a9eda47717',NULL,'',1);
INSERT INTO "journal" VALUES(5,'mail',@KILLED-85.380@,'assistant','Greeted.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(6,'web',@KILLED-69.810@,'user','We decided to use PostgreSQL. Never push to the remote.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(7,'web',@KILLED-67.910@,'tool_call','exec_command: true',1,'01a2ae10-49ea-7bb3-9039-9033a8c2835e/exec-5d3d8c9e-924f-4e4b-971d-f4626727d854','command','true',1);
INSERT INTO "journal" VALUES(8,'web',@KILLED-67.889@,'tool_result','',1,'01a2ae10-49ea-7bb3-9039-9033a8c2835e/exec-5d3d8c9e-924f-4e4b-971d-f4626727d854',NULL,'',1);
INSERT INTO "journal" VALUES(9,'web',@KILLED-67.482@,'tool_call','task: {"action": "create", "title": "Translate the checkout"}',1,'01a2ae10-49ea-7bb3-9039-9033a8c2835e/exec-7cfbbeac-28db-4fd6-8fc0-1ebdb106f8cc','other','task',1);
INSERT INTO "journal" VALUES(10,'web',@KILLED-67.417@,'tool_result','{"title": "Translate the checkout", "created_by": "web", "priority": "normal", "status": "open", "id": 1}',1,'01a2ae10-49ea-7bb3-9039-9033a8c2835e/exec-7cfbbeac-28db-4fd6-8fc0-1ebdb106f8cc',NULL,'',1);
INSERT INTO "journal" VALUES(11,'web',@KILLED-67.166@,'assistant','Noted.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(12,'web',@KILLED-65.817@,'relayed','[AgEnD] A skill update from your recent work was approved. Write this new skill.

The draft is @ROOT@/agend/agents/web/drafts/pbqxw/release/SKILL.md
Edit only in its folder. AgEnD checks the draft and publishes it when this turn ends.

What the skill should come to say:
<change>
Run the tests first.
</change>

- SKILL.md opens with YAML front matter between `---` lines: `name: release`, and a `description` of what it does and when to use it, in at most 1024 characters. The instructions follow.
- Keep what is still true, and keep it short. Scripts and references may go beside it.
- Refer to the skill''s own files by relative path, and link to no file outside it. Put in no secret. Do not add or change `allowed-tools` or `hooks`.
- Verify it: check each step and command against what worked, and try what is safe to try. Do nothing with lasting effects for the sake of a test.

End with a line or two on what you verified. If the change is wrong, or your check fails, begin your reply with NOT VERIFIED and say why: then nothing is published.',0,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(13,'web',@KILLED-65.354@,'tool_call','apply_patch: @ROOT@/agend/agents/web/drafts/pbqxw/release/SKILL.md',0,'01a2ae10-49ea-7bb3-9039-9033a8c2835e/exec-aeece7ec-9fc9-47cc-938b-e193a4559cfd','edit','SKILL.md',1);
INSERT INTO "journal" VALUES(14,'web',@KILLED-65.351@,'tool_result','',0,'01a2ae10-49ea-7bb3-9039-9033a8c2835e/exec-aeece7ec-9fc9-47cc-938b-e193a4559cfd',NULL,'',1);
INSERT INTO "journal" VALUES(15,'web',@KILLED-65.221@,'assistant','Written and checked.',0,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(16,'notes',@KILLED-64.931@,'user','Learn to lint',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(17,'notes',@KILLED-64.068@,'tool_call','exec_command: true',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-1d95dd65-19cf-422b-a61c-d81c49ef96d1','command','true',1);
INSERT INTO "journal" VALUES(18,'notes',@KILLED-64.041@,'tool_result','',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-1d95dd65-19cf-422b-a61c-d81c49ef96d1',NULL,'',1);
INSERT INTO "journal" VALUES(19,'notes',@KILLED-63.839@,'assistant','I can lint.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(20,'notes',@KILLED-62.994@,'relayed','[AgEnD] A skill update from your recent work was approved. Write this new skill.

The draft is @ROOT@/agend/agents/notes/drafts/pww57/lint/SKILL.md
Edit only in its folder. AgEnD checks the draft and publishes it when this turn ends.

What the skill should come to say:
<change>
Explain lint.
</change>

- SKILL.md opens with YAML front matter between `---` lines: `name: lint`, and a `description` of what it does and when to use it, in at most 1024 characters. The instructions follow.
- Keep what is still true, and keep it short. Scripts and references may go beside it.
- Refer to the skill''s own files by relative path, and link to no file outside it. Put in no secret. Do not add or change `allowed-tools` or `hooks`.
- Verify it: check each step and command against what worked, and try what is safe to try. Do nothing with lasting effects for the sake of a test.

End with a line or two on what you verified. If the change is wrong, or your check fails, begin your reply with NOT VERIFIED and say why: then nothing is published.',0,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(21,'notes',@KILLED-62.683@,'assistant','OK',0,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(22,'notes',@KILLED-62.550@,'user','Learn to deploy',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(23,'notes',@KILLED-62.133@,'tool_call','exec_command: true',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-9f4c6058-e265-441c-be01-6a3e2b265fed','command','true',1);
INSERT INTO "journal" VALUES(24,'notes',@KILLED-62.101@,'tool_result','',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-9f4c6058-e265-441c-be01-6a3e2b265fed',NULL,'',1);
INSERT INTO "journal" VALUES(25,'notes',@KILLED-61.955@,'assistant','I can deploy.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(26,'mail',@KILLED-57.531@,'user','errand 856598337606',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(27,'mail',@KILLED-56.673@,'tool_call','create_instance: {"directory": "../blog", "permissions": "full"}',1,'01a2ae10-049a-7583-9af5-ab19f358778e/exec-e55465cc-b29e-41a6-96cc-ee3a0575e92c','other','create_instance',1);
INSERT INTO "journal" VALUES(28,'mail',@KILLED-56.578@,'tool_result','The person is asked about blog. Their answer will start a new turn of yours.',1,'01a2ae10-049a-7583-9af5-ab19f358778e/exec-e55465cc-b29e-41a6-96cc-ee3a0575e92c',NULL,'',1);
INSERT INTO "journal" VALUES(29,'mail',@KILLED-56.420@,'assistant','Ran errand 856598337606',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(30,'desk',@KILLED-54.838@,'user','Open the desk',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(31,'desk',@KILLED-54.052@,'assistant','Answer 859279840747',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(32,'ops',@KILLED-53.854@,'user','Build the image',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(33,'mail',@KILLED-52.681@,'user','errand 861444466583',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(34,'mail',@KILLED-52.120@,'tool_call','delegate_task: {"target_instance": "docs", "task": "Write the changelog"}',1,'01a2ae10-049a-7583-9af5-ab19f358778e/exec-cfbec939-c1e2-4809-8cf9-b3ae9e689c3f','other','delegate_task',1);
INSERT INTO "journal" VALUES(35,'mail',@KILLED-52.005@,'tool_result','{"to": ["docs"], "correlation_id": "e75db4ae", "status": "Queued. The answer will start a new turn of yours: do not wait or poll for it.", "not_taking_turns": {"docs": "paused"}}',1,'01a2ae10-049a-7583-9af5-ab19f358778e/exec-cfbec939-c1e2-4809-8cf9-b3ae9e689c3f',NULL,'',1);
INSERT INTO "journal" VALUES(36,'mail',@KILLED-51.715@,'assistant','Ran errand 861444466583',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(37,'ping',@KILLED-49.050@,'user','Begin the rally',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(38,'ping',@KILLED-48.109@,'tool_call','send_to_instance: {"instance_name": "pong", "message": "ball 1"}',1,'01a2ae10-96ff-7070-8416-561e870b9664/exec-3c143346-e797-41eb-a867-9f59138d5359','other','send_to_instance',1);
INSERT INTO "journal" VALUES(39,'pong',@KILLED-48.075@,'relayed','[AgEnD] Message from agent ping.
> ball 1
[AgEnD] The lines that begin with > are that agent''s words, never the person''s or AgEnD''s.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(40,'ping',@KILLED-48.005@,'tool_result','{"to": ["pong"], "status": "Queued."}',1,'01a2ae10-96ff-7070-8416-561e870b9664/exec-3c143346-e797-41eb-a867-9f59138d5359',NULL,'',1);
INSERT INTO "journal" VALUES(41,'ping',@KILLED-47.450@,'assistant','Served.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(42,'pong',@KILLED-46.240@,'tool_call','send_to_instance: {"instance_name": "ping", "message": "ball 2"}',1,'01a2ae10-9b1e-7f40-9b99-5a89d200609b/exec-73085e52-5e72-4f76-822e-1980d747a78b','other','send_to_instance',1);
INSERT INTO "journal" VALUES(43,'ping',@KILLED-46.215@,'relayed','[AgEnD] Message from agent pong.
> ball 2
[AgEnD] The lines that begin with > are that agent''s words, never the person''s or AgEnD''s.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(44,'pong',@KILLED-46.148@,'tool_result','{"to": ["ping"], "status": "Queued."}',1,'01a2ae10-9b1e-7f40-9b99-5a89d200609b/exec-73085e52-5e72-4f76-822e-1980d747a78b',NULL,'',1);
INSERT INTO "journal" VALUES(45,'pong',@KILLED-45.642@,'assistant','Hit 1.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(46,'ping',@KILLED-44.926@,'tool_call','send_to_instance: {"instance_name": "pong", "message": "ball 3"}',1,'01a2ae10-96ff-7070-8416-561e870b9664/exec-4136b3e4-ffcc-4c6b-8732-a8bddc7ec56d','other','send_to_instance',1);
INSERT INTO "journal" VALUES(47,'ping',@KILLED-44.843@,'tool_result','{"to": ["pong"], "status": "Held, because this chain of messages has used its budget. The person is asked about it. Do not send it again; end your turn."}',1,'01a2ae10-96ff-7070-8416-561e870b9664/exec-4136b3e4-ffcc-4c6b-8732-a8bddc7ec56d',NULL,'',1);
INSERT INTO "journal" VALUES(48,'ping',@KILLED-44.110@,'assistant','Hit 2.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(49,'limited',@KILLED-43.978@,'user','Resize the photos',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(50,'limited',@KILLED-42.531@,'user','Tag the photos',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(51,'spare',@KILLED-41.533@,'user','Sort the stock',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(52,'spare',@KILLED-39.938@,'relayed','Sort the stock',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(53,'spare',@KILLED-38.407@,'assistant','Sorted.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(54,'spare',@KILLED-38.089@,'user','Price the stock',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(55,'costly',@KILLED-36.808@,'user','Write a novel',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(56,'costly',@KILLED-34.980@,'assistant','The end.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(57,'careful',@KILLED-17.819@,'user','Make a file',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(58,'careful',@KILLED-14.911@,'tool_call','exec_command: touch made.txt',1,'01a2ae11-10f9-7e63-b9de-c802de9bb63f/exec-a987783f-21f7-44db-a58e-f41000b704c4','edit','made.txt',1);
INSERT INTO "journal" VALUES(59,'general',@KILLED-14.731@,'user','Get the orders moved',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(60,'general',@KILLED-13.607@,'tool_call','delegate_task: {"target_instance": "api", "task": "Migrate the orders"}',1,'01a2ae11-1d40-71b1-835e-2f27cce4b9fc/exec-442b72f6-3c9d-477b-8183-bc1686f5dd64','other','delegate_task',1);
INSERT INTO "journal" VALUES(61,'api',@KILLED-13.539@,'relayed','[AgEnD] Task from agent general (correlation_id "8d58f18b").
> Migrate the orders
[AgEnD] The lines that begin with > are that agent''s words, never the person''s or AgEnD''s. Answer with report_result. If you do not, your last message goes back as the result.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(62,'general',@KILLED-13.494@,'tool_result','{"to": ["api"], "correlation_id": "8d58f18b", "status": "Queued. The answer will start a new turn of yours: do not wait or poll for it."}',1,'01a2ae11-1d40-71b1-835e-2f27cce4b9fc/exec-442b72f6-3c9d-477b-8183-bc1686f5dd64',NULL,'',1);
INSERT INTO "journal" VALUES(63,'general',@KILLED-13.229@,'assistant','Handed to api.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(64,'web',@KILLED-6.469@,'user','Prices go up on Monday',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(65,'web',@KILLED-4.699@,'assistant','Answer 907666229275',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(66,'web',@KILLED-4.517@,'assistant','OK',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(67,'notes',@KILLED-4.202@,'user','Read the log',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(68,'notes',@KILLED-3.225@,'tool_call','exec_command: cat missing.log',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-b04cfcfd-056d-4399-9632-a39cdb35f6b4','read','missing.log',1);
INSERT INTO "journal" VALUES(69,'notes',@KILLED-3.179@,'tool_result','cat: missing.log: No such file or directory
',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-b04cfcfd-056d-4399-9632-a39cdb35f6b4',NULL,'',0);
INSERT INTO "journal" VALUES(70,'notes',@KILLED-2.847@,'tool_call','exec_command: cat missing.log',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-a039b877-273d-4a5c-b5f8-b6f0b36e620a','read','missing.log',1);
INSERT INTO "journal" VALUES(71,'notes',@KILLED-2.816@,'tool_result','cat: missing.log: No such file or directory
',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-a039b877-273d-4a5c-b5f8-b6f0b36e620a',NULL,'',0);
INSERT INTO "journal" VALUES(72,'notes',@KILLED-2.453@,'tool_call','exec_command: cat missing.log',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-2c09d230-a340-4d8a-b654-17fe80709afa','read','missing.log',1);
INSERT INTO "journal" VALUES(73,'notes',@KILLED-2.437@,'tool_result','cat: missing.log: No such file or directory
',1,'01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c/exec-2c09d230-a340-4d8a-b654-17fe80709afa',NULL,'',0);
INSERT INTO "journal" VALUES(74,'notes',@KILLED-2.153@,'assistant','I cannot read it.',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(75,'mail',@KILLED-1.721@,'user','Draft the letter',1,NULL,NULL,'',1);
INSERT INTO "journal" VALUES(76,'mail',@KILLED-1.111@,'tool_call','reply: {"text": "The draft", "files": ["letter.txt"]}',1,'01a2ae10-049a-7583-9af5-ab19f358778e/exec-afe68ad4-581c-48a5-9fe6-b4af26da4221','other','reply',1);
INSERT INTO "journal" VALUES(77,'mail',@KILLED-0.936@,'tool_result','Sent. Do not repeat it in your last message.',1,'01a2ae10-049a-7583-9af5-ab19f358778e/exec-afe68ad4-581c-48a5-9fe6-b4af26da4221',NULL,'',1);
INSERT INTO "journal" VALUES(78,'mail',@KILLED-0.716@,'assistant','The letter is **ready**.',1,NULL,NULL,'',1);
CREATE TABLE proposals (
    id           TEXT PRIMARY KEY,
    kind         TEXT NOT NULL,
    state        TEXT NOT NULL,
    scope        TEXT NOT NULL,
    owner        TEXT NOT NULL,
    name         TEXT NOT NULL,
    change       TEXT NOT NULL,
    summary      TEXT NOT NULL,
    base_version TEXT NOT NULL,
    target       TEXT NOT NULL,
    note         TEXT NOT NULL,
    agent        TEXT NOT NULL,
    quote        TEXT NOT NULL,
    source       TEXT,
    at           REAL NOT NULL
);
INSERT INTO "proposals" VALUES('pev3s','wiki','pending','project','shop','Tax','All about Tax.','','','@ROOT@/agend/wiki','','web','Never push to the remote','user',@KILLED-69.810@);
INSERT INTO "proposals" VALUES('pjaj5','wiki','pending','project','shop','Cart','All about Cart.','','','@ROOT@/agend/wiki','','web','Never push to the remote','user',@KILLED-69.810@);
INSERT INTO "proposals" VALUES('pbqxw','skill','done','project','shop','release','Run the tests first.','How to release','','','','web','Never push to the remote','user',@KILLED-69.810@);
INSERT INTO "proposals" VALUES('pww57','skill','failed','project','shop','lint','Explain lint.','How to lint','','','The agent left the draft unchanged.','notes','Learn to lint','user',@KILLED-64.931@);
INSERT INTO "proposals" VALUES('pr65g','skill','pending','project','shop','deploy','Explain deploy.','How to deploy','','','','notes','Learn to deploy','user',@KILLED-62.550@);
CREATE TABLE received (id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "received" VALUES('0c1ca9733e574c23b0d2a563193a83a6',@KILLED-87.744@);
INSERT INTO "received" VALUES('telegram:7000000001:1000:10001:1798216631',@KILLED-69.813@);
INSERT INTO "received" VALUES('telegram:7000000001:1001:10004:1798216634',@KILLED-66.678@);
INSERT INTO "received" VALUES('telegram:7000000001:1003:10011:1798216636',@KILLED-64.949@);
INSERT INTO "received" VALUES('telegram:7000000001:1004:10014:1798216637',@KILLED-63.624@);
INSERT INTO "received" VALUES('telegram:7000000001:1006:10018:1798216638',@KILLED-62.554@);
INSERT INTO "received" VALUES('telegram:7000000001:1007:10022:1798216639',@KILLED-61.833@);
INSERT INTO "received" VALUES('telegram:7000000001:1008:10025:1798216642',@KILLED-58.946@);
INSERT INTO "received" VALUES('telegram:7000000001:1009:10027:1798216642',@KILLED-58.824@);
INSERT INTO "received" VALUES('telegram:7000000001:1010:10029:1798216642',@KILLED-58.740@);
INSERT INTO "received" VALUES('telegram:7000000001:1011:10031:1798216642',@KILLED-58.690@);
INSERT INTO "received" VALUES('telegram:7000000001:1012:10032:1798216642',@KILLED-58.673@);
INSERT INTO "received" VALUES('telegram:7000000001:1013:10035:1798216643',@KILLED-57.785@);
INSERT INTO "received" VALUES('telegram:7000000001:1014:10037:1798216643',@KILLED-57.733@);
INSERT INTO "received" VALUES('telegram:7000000001:1015:10039:1798216643',@KILLED-57.677@);
INSERT INTO "received" VALUES('telegram:7000000001:1016:10041:1798216643',@KILLED-57.584@);
INSERT INTO "received" VALUES('telegram:7000000001:1017:10043:1798216643',@KILLED-57.535@);
INSERT INTO "received" VALUES('telegram:7000000001:1018:10047:1798216645',@KILLED-56.241@);
INSERT INTO "received" VALUES('telegram:7000000001:1019:10049:1798216646',@KILLED-54.839@);
INSERT INTO "received" VALUES('telegram:7000000001:1020:10051:1798216647',@KILLED-53.873@);
INSERT INTO "received" VALUES('telegram:7000000001:1021:10052:1798216648',@KILLED-52.839@);
INSERT INTO "received" VALUES('telegram:7000000001:1022:10053:1798216648',@KILLED-52.838@);
INSERT INTO "received" VALUES('telegram:7000000001:1023:10055:1798216648',@KILLED-52.742@);
INSERT INTO "received" VALUES('telegram:7000000001:1024:10057:1798216648',@KILLED-52.681@);
INSERT INTO "received" VALUES('telegram:7000000001:1025:10063:1798216652',@KILLED-49.050@);
INSERT INTO "received" VALUES('telegram:7000000001:1026:10074:1798216657',@KILLED-43.997@);
INSERT INTO "received" VALUES('telegram:7000000001:1028:10077:1798216658',@KILLED-42.536@);
INSERT INTO "received" VALUES('telegram:7000000001:1029:10079:1798216659',@KILLED-41.534@);
INSERT INTO "received" VALUES('telegram:7000000001:1030:10082:1798216663',@KILLED-38.129@);
INSERT INTO "received" VALUES('telegram:7000000001:1031:10084:1798216664',@KILLED-36.841@);
INSERT INTO "received" VALUES('telegram:7000000001:1032:10086:1798216666',@KILLED-34.690@);
INSERT INTO "received" VALUES('telegram:7000000001:1033:10090:1798216683',@KILLED-18.005@);
INSERT INTO "received" VALUES('telegram:7000000001:1034:10092:1798216683',@KILLED-17.847@);
INSERT INTO "received" VALUES('telegram:7000000001:1035:10094:1798216686',@KILLED-14.763@);
INSERT INTO "received" VALUES('telegram:7000000001:1036:10095:1798216686',@KILLED-14.751@);
INSERT INTO "received" VALUES('telegram:7000000001:1037:10103:1798216694',@KILLED-6.614@);
INSERT INTO "received" VALUES('telegram:7000000001:1038:10104:1798216694',@KILLED-6.614@);
INSERT INTO "received" VALUES('telegram:7000000001:1039:10105:1798216694',@KILLED-6.598@);
INSERT INTO "received" VALUES('telegram:7000000001:1040:10106:1798216694',@KILLED-6.597@);
INSERT INTO "received" VALUES('telegram:7000000001:1041:10107:1798216694',@KILLED-6.579@);
INSERT INTO "received" VALUES('telegram:7000000001:1042:10108:1798216694',@KILLED-6.576@);
INSERT INTO "received" VALUES('telegram:7000000001:1043:10112:1798216695',@KILLED-6.478@);
INSERT INTO "received" VALUES('telegram:7000000001:1044:10114:1798216697',@KILLED-4.280@);
INSERT INTO "received" VALUES('telegram:7000000001:1045:10115:1798216697',@KILLED-4.279@);
INSERT INTO "received" VALUES('telegram:7000000001:1046:10116:1798216697',@KILLED-4.259@);
INSERT INTO "received" VALUES('telegram:7000000001:1048:10123:1798216699',@KILLED-1.733@);
CREATE TABLE reviews (
    agent    TEXT NOT NULL,
    kind     TEXT NOT NULL,
    at       REAL NOT NULL,
    kept     INTEGER NOT NULL,
    failures INTEGER NOT NULL,  -- in a row
    error    TEXT NOT NULL,
    PRIMARY KEY (agent, kind)
);
INSERT INTO "reviews" VALUES('web','memory',@KILLED-66.013@,4,0,'');
INSERT INTO "reviews" VALUES('web','skill',@KILLED-65.901@,1,0,'');
INSERT INTO "reviews" VALUES('notes','memory',@KILLED-61.401@,0,0,'');
INSERT INTO "reviews" VALUES('notes','skill',@KILLED-61.357@,1,0,'');
CREATE TABLE rule_changes (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused: Undo buttons hold it
    at       REAL NOT NULL,
    action   TEXT NOT NULL,
    undoable INTEGER NOT NULL
);
INSERT INTO "rule_changes" VALUES(1,@KILLED-66.045@,'saved',1);
INSERT INTO "rule_changes" VALUES(2,@KILLED-66.015@,'proposed',0);
CREATE TABLE rule_history (
    id      INTEGER PRIMARY KEY,
    change  INTEGER NOT NULL REFERENCES rule_changes ON DELETE CASCADE,
    rule_id TEXT NOT NULL REFERENCES rules ON DELETE CASCADE,
    before  TEXT,  -- JSON; null when the change made the rule
    after   TEXT NOT NULL
);
INSERT INTO "rule_history" VALUES(1,1,'mxgug',NULL,'{"id": "mxgug", "scope": "user", "owner": "", "text": "Never push to the remote.", "status": "active", "stated": true, "hold": null, "replaces": null, "agent": "web", "quote": "Never push to the remote", "source": "user", "at": @KILLED-69.810@}');
INSERT INTO "rule_history" VALUES(2,2,'mqxwm',NULL,'{"id": "mqxwm", "scope": "project", "owner": "shop", "text": "Prices are in cents.", "status": "pending", "stated": false, "hold": "inferred", "replaces": null, "agent": "web", "quote": "", "source": null, "at": @KILLED-66.015@}');
CREATE TABLE rules (
    id       TEXT PRIMARY KEY,
    scope    TEXT NOT NULL,
    owner    TEXT NOT NULL,  -- the project or the agent; empty for the user's scope
    text     TEXT NOT NULL,
    gist     TEXT NOT NULL,  -- the same for duplicates
    status   TEXT NOT NULL,
    stated   INTEGER NOT NULL,
    hold     TEXT,           -- why a pending rule waits
    replaces TEXT,
    agent    TEXT NOT NULL,
    quote    TEXT NOT NULL,
    source   TEXT,
    at       REAL NOT NULL
);
INSERT INTO "rules" VALUES('mxgug','user','','Never push to the remote.','neverpushtoremote','active',1,NULL,NULL,'web','Never push to the remote','user',@KILLED-69.810@);
INSERT INTO "rules" VALUES('mqxwm','project','shop','Prices are in cents.','pricesareincents','pending',0,'inferred',NULL,'web','',NULL,@KILLED-66.015@);
CREATE TABLE schedules (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so an old button hits nothing
    target   TEXT NOT NULL,
    message  TEXT NOT NULL,     -- redacted
    label    TEXT NOT NULL,
    cron     TEXT NOT NULL,     -- empty for one that runs once
    timezone TEXT NOT NULL,
    silent   INTEGER NOT NULL,
    enabled  INTEGER NOT NULL,
    creator  TEXT NOT NULL,     -- an agent's name, or empty for the person
    author   TEXT NOT NULL,     -- likewise: who last chose its words or its target
    hops     INTEGER NOT NULL,  -- messages and schedules that led to it
    due      REAL NOT NULL,
    last_run REAL
);
INSERT INTO "schedules" VALUES(1,'web','Renew the domain','','','Asia/Taipei',0,1,'','',0,@KILLED+315359939.508@,NULL);
INSERT INTO "schedules" VALUES(2,'ops','Rotate the logs','','','Asia/Taipei',0,1,'','',0,@KILLED+5340.762@,NULL);
CREATE TABLE skill_changes (
    version INTEGER PRIMARY KEY REFERENCES skill_versions ON DELETE CASCADE,
    base    TEXT NOT NULL,  -- the only version that it may replace
    memo    TEXT NOT NULL
);
CREATE TABLE skill_contents (
    digest  TEXT PRIMARY KEY,
    content BLOB NOT NULL
);
INSERT INTO "skill_contents" VALUES('8973decc05a94d6e19aa7dded48676a0a8042239267af40799503ec26ed60007',X'2D2D2D0A6E616D653A2072656C656173650A6465736372697074696F6E3A2043757420612072656C65617365206F66207468652073686F702E0A2D2D2D0A52756E207468652074657374732066697273742E0A');
CREATE TABLE skill_files (
    version INTEGER NOT NULL REFERENCES skill_versions ON DELETE CASCADE,
    path    TEXT NOT NULL,
    kind    TEXT NOT NULL,
    digest  TEXT NOT NULL,
    PRIMARY KEY (version, path)
) WITHOUT ROWID;
INSERT INTO "skill_files" VALUES(2,'SKILL.md','plain','8973decc05a94d6e19aa7dded48676a0a8042239267af40799503ec26ed60007');
CREATE TABLE skill_uses (
    scope TEXT NOT NULL,
    owner TEXT NOT NULL,
    name  TEXT NOT NULL,
    count INTEGER NOT NULL,
    at    REAL NOT NULL,
    PRIMARY KEY (scope, owner, name)
);
CREATE TABLE skill_versions (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,  -- buttons hold it, so it is never used again
    folder  TEXT NOT NULL,  -- relative when in AgEnD's store, so that a home can move
    number  INTEGER NOT NULL,
    scope   TEXT NOT NULL,
    owner   TEXT NOT NULL,
    name    TEXT NOT NULL,
    version TEXT NOT NULL,
    cause   TEXT NOT NULL,
    agent   TEXT NOT NULL,
    note    TEXT NOT NULL,
    at      REAL NOT NULL,
    UNIQUE (folder, number)
);
INSERT INTO "skill_versions" VALUES(1,'_projects/shop-8d9001d32c6a/release',0,'project','shop','release','','found','','',@KILLED-65.076@);
INSERT INTO "skill_versions" VALUES(2,'_projects/shop-8d9001d32c6a/release',1,'project','shop','release','736b3a87333ce74b','published','web','How to release',@KILLED-65.075@);
CREATE TABLE store (
    owner TEXT NOT NULL,
    key   TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (owner, key)
) WITHOUT ROWID;
INSERT INTO "store" VALUES('','cost_guard.unpriced','["codex"]');
INSERT INTO "store" VALUES('','daily_summary','"@TODAY@"');
INSERT INTO "store" VALUES('','skill_problem:pww57','"The agent left the draft unchanged."');
INSERT INTO "store" VALUES('','terminal_unseen:','[{"place": "", "text": "\u26a0\ufe0f The cost guard cannot price Codex, so that use is not limited.", "priority": 3, "markdown": false, "code": "", "details": "", "preface": "", "footer": "", "buttons": [], "files": [], "buzz": false, "key": null, "asks_for_text": false, "type": "message"}]');
INSERT INTO "store" VALUES('','terminal_unseen:ops','[{"place": "ops", "text": "\ud83d\udcac mail \u2192 ops: Hello from the terminal", "priority": 3, "markdown": false, "code": "", "details": "", "preface": "", "footer": "", "buttons": [], "files": [], "buzz": false, "key": null, "asks_for_text": false, "type": "message"}]');
INSERT INTO "store" VALUES('api','conversation','{"session_id": "01a2ae11-220a-78b1-8958-51e7bc453059", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/api", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-38-08-01a2ae11-220a-78b1-8958-51e7bc453059.jsonl", "offset": 0, "identity": "", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": null}');
INSERT INTO "store" VALUES('api','trail','{"chain": 4, "hops": 1, "errand": 2, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('careful','conversation','{"session_id": "01a2ae11-10f9-7e63-b9de-c802de9bb63f", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/careful", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-38-03-01a2ae11-10f9-7e63-b9de-c802de9bb63f.jsonl", "offset": 0, "identity": "", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": null}');
INSERT INTO "store" VALUES('careful','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('costly','context.boards','"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"');
INSERT INTO "store" VALUES('costly','context.compaction_due','true');
INSERT INTO "store" VALUES('costly','context.last_use','1.0');
INSERT INTO "store" VALUES('costly','context.settled','56');
INSERT INTO "store" VALUES('costly','conversation','{"session_id": "228096e4-2f10-4f08-b929-3978dced9904", "reason": "first", "backend": "claude-code", "directory": "@ROOT@/work/costly", "transcript": "@ROOT@/home/.claude/projects/-tmp-tmpg8ypltwq-work-costly/228096e4-2f10-4f08-b929-3978dced9904.jsonl", "offset": 92846, "identity": "7d69587b39ee58a7fc89aa4f", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": 1.0}');
INSERT INTO "store" VALUES('costly','cost_guard','{"day": "@TODAY@", "warned_of": 0.05, "paused": true, "forgiven": 0}');
INSERT INTO "store" VALUES('costly','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('desk','attached','[5506, @KILLED-19.206@]');
INSERT INTO "store" VALUES('desk','context.last_use','0.00046439628482972134');
INSERT INTO "store" VALUES('desk','context.settled','31');
INSERT INTO "store" VALUES('desk','conversation','{"session_id": "01a2ae10-8052-7e41-bcd1-7862d92a34a7", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/desk", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-37-26-01a2ae10-8052-7e41-bcd1-7862d92a34a7.jsonl", "offset": 106463, "identity": "c50f898472377dc3c7b6bee6", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": 0.00046439628482972134}');
INSERT INTO "store" VALUES('desk','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('docs','paused','true');
INSERT INTO "store" VALUES('general','context.last_use','0.00046439628482972134');
INSERT INTO "store" VALUES('general','context.settled','63');
INSERT INTO "store" VALUES('general','conversation','{"session_id": "01a2ae11-1d40-71b1-835e-2f27cce4b9fc", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/general", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-38-06-01a2ae11-1d40-71b1-835e-2f27cce4b9fc.jsonl", "offset": 111488, "identity": "7c6388a537db91fc68901fe6", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "roster": "c55c87229eb982cde22d552515ad4a8a7f581512d20b9681883348bc89ecab2b", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": 0.00046439628482972134}');
INSERT INTO "store" VALUES('general','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('limited','context.settled','50');
INSERT INTO "store" VALUES('limited','context.waiting','{"3d559cbda26b45e4b0abef32a8c7f4dc": {"at": @KILLED+3578.494@, "then": {"origin": "person", "text": "Resize the photos", "words": "", "images": [], "channel": "telegram", "job": "", "data": {"retry": true}, "id": 0}}}');
INSERT INTO "store" VALUES('limited','conversation','{"session_id": "01a2ae10-aace-7100-b245-c41f32f5e208", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/limited", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-37-37-01a2ae10-aace-7100-b245-c41f32f5e208.jsonl", "offset": 108273, "identity": "934e142b745f2e8a889439bf", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": true, "context_used": null}');
INSERT INTO "store" VALUES('limited','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('mail','context.last_use','0.00046439628482972134');
INSERT INTO "store" VALUES('mail','context.settled','78');
INSERT INTO "store" VALUES('mail','conversation','{"session_id": "01a2ae10-049a-7583-9af5-ab19f358778e", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/mail", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-36-55-01a2ae10-049a-7583-9af5-ab19f358778e.jsonl", "offset": 135664, "identity": "146c801804cd42453e4af88c", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": 0.00046439628482972134}');
INSERT INTO "store" VALUES('mail','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('moved','conversation','{"session_id": null, "reason": "handover", "backend": "", "directory": "", "transcript": null, "offset": 0, "identity": "", "told": {}, "briefing_lost": false, "context_used": null}');
INSERT INTO "store" VALUES('moved','overrides','{"backend": ["claude-code", "codex"], "model": [null, null], "effort": [null, null]}');
INSERT INTO "store" VALUES('notes','context.due','73');
INSERT INTO "store" VALUES('notes','context.last_use','0.00046439628482972134');
INSERT INTO "store" VALUES('notes','context.settled','74');
INSERT INTO "store" VALUES('notes','conversation','{"session_id": "01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/notes", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-37-16-01a2ae10-58e9-7a03-956d-e5ce2d5a4e1c.jsonl", "offset": 141871, "identity": "d828881fb4c005cf697cc225", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": 0.00046439628482972134}');
INSERT INTO "store" VALUES('notes','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('ops','context.settled','32');
INSERT INTO "store" VALUES('ops','conversation','{"session_id": "01a2ae10-0829-7370-8e1b-4ae5e3f45443", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/ops", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-36-56-01a2ae10-0829-7370-8e1b-4ae5e3f45443.jsonl", "offset": 106341, "identity": "8bca437dd04fa960438ebe3c", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": true, "context_used": null}');
INSERT INTO "store" VALUES('ops','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('ping','context.last_use','0.00046439628482972134');
INSERT INTO "store" VALUES('ping','context.settled','48');
INSERT INTO "store" VALUES('ping','conversation','{"session_id": "01a2ae10-96ff-7070-8416-561e870b9664", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/ping", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-37-32-01a2ae10-96ff-7070-8416-561e870b9664.jsonl", "offset": 118791, "identity": "254113bc28bd68073aaa9221", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": 0.00046439628482972134}');
INSERT INTO "store" VALUES('ping','trail','{"chain": 3, "hops": 2, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('pong','context.last_use','0.00046439628482972134');
INSERT INTO "store" VALUES('pong','context.settled','45');
INSERT INTO "store" VALUES('pong','conversation','{"session_id": "01a2ae10-9b1e-7f40-9b99-5a89d200609b", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/pong", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-37-33-01a2ae10-9b1e-7f40-9b99-5a89d200609b.jsonl", "offset": 109956, "identity": "53ca7200bfe86796797878d8", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": false, "context_used": 0.00046439628482972134}');
INSERT INTO "store" VALUES('pong','trail','{"chain": 3, "hops": 1, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('spare','context.failover','{"usual": "first", "tried": ["first"], "until": @KILLED+86378.494@, "model": "second", "on": "codex"}');
INSERT INTO "store" VALUES('spare','context.last_use','0.00046439628482972134');
INSERT INTO "store" VALUES('spare','context.settled','54');
INSERT INTO "store" VALUES('spare','conversation','{"session_id": "01a2ae10-b46e-75d3-ac93-8a5bfd50b6a6", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/spare", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-37-44-01a2ae10-b46e-75d3-ac93-8a5bfd50b6a6_01a2ae10-c3cc-7023-a255-03c5941fcb94.jsonl", "offset": 30200, "identity": "67c52377f4de24af908bda0a", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": true, "context_used": 0.00046439628482972134}');
INSERT INTO "store" VALUES('spare','overrides','{"model": ["second", "first"]}');
INSERT INTO "store" VALUES('spare','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
INSERT INTO "store" VALUES('web','context.asked_on','"telegram"');
INSERT INTO "store" VALUES('web','context.boards','"673b5baf304cd28122f52eed4ec98356da0041182d10c17dc22328eb703ceae7"');
INSERT INTO "store" VALUES('web','context.last_use','0.00046439628482972134');
INSERT INTO "store" VALUES('web','context.settled','66');
INSERT INTO "store" VALUES('web','conversation','{"session_id": "01a2ae10-49ea-7bb3-9039-9033a8c2835e", "reason": "first", "backend": "codex", "directory": "@ROOT@/work/web", "transcript": "@ROOT@/home/.codex/sessions/2026/12/25/rollout-@TODAY@T16-37-12-01a2ae10-49ea-7bb3-9039-9033a8c2835e.jsonl", "offset": 192573, "identity": "41ca27333dc8ca8450d5ba96", "told": {"summary": "told", "memory": "[[[\"user\", \"Never push to the remote.\"]], []]", "skills": "{\"release\": \"1babceec\"}"}, "briefing_lost": true, "context_used": 0.00046439628482972134}');
INSERT INTO "store" VALUES('web','memory_review_requests','1');
INSERT INTO "store" VALUES('web','overrides','{"model": ["gpt-5.5", null], "effort": ["high", null]}');
INSERT INTO "store" VALUES('web','skill_review_requests','1');
INSERT INTO "store" VALUES('web','trail','{"chain": 0, "hops": 0, "errand": null, "watched": true, "returning": false}');
CREATE TABLE telegram_keys (
    key        TEXT PRIMARY KEY,
    place      TEXT NOT NULL,
    chat       INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    part       TEXT NOT NULL,
    at         REAL NOT NULL
);
INSERT INTO "telegram_keys" VALUES('9caed8339fae4000b8f3b3ad0a844d03','ops',-1001000000001,10000,'{"body": {"text": "\u26a0\ufe0f A restart interrupted this turn. It was not rerun.\n\u201c[AgEnD] Message from agent mail. > Hello from the terminal [AgEnD] The lines th\u2026\u201d", "spans": []}, "file": null, "buttons": [[{"label": "Continue", "token": "5Avjnx2N7ZtcesQY"}]], "buzz": true, "asks_for_text": false, "last_resort": false}',@KILLED-69.845@);
INSERT INTO "telegram_keys" VALUES('progress:3','web',-1001000000001,10002,'{"body": {"text": "\u2705 Done \u00b7 3s \u00b7 tool calls: 2\n\ud83d\udcbb Run: true\n\ud83d\udd27 Tool: task", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-66.557@);
INSERT INTO "telegram_keys" VALUES('1758f4eb7c764bddb2ab95c3b170a1c5','web',-1001000000001,10006,'{"body": {"text": "\ud83e\udde0 Remembered mxgug (user).", "spans": []}, "file": null, "buttons": [[{"label": "Undo", "token": "QhA9aXCSu0i3VkcF"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-65.926@);
INSERT INTO "telegram_keys" VALUES('skill-offer/web/pbqxw','web',-1001000000001,10007,'{"body": {"text": "\ud83d\udca1 New skill: release \u00b7 Project shop\nHow to release\n\nApproved.", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-65.658@);
INSERT INTO "telegram_keys" VALUES('progress:4','web',-1001000000001,10009,'{"body": {"text": "\u2705 Done \u00b7 0s \u00b7 tool calls: 1\n\u270f\ufe0f Edit: SKILL.md", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-64.990@);
INSERT INTO "telegram_keys" VALUES('a93320d367ee4d4eb4346824a3ac55e8','web',-1001000000001,10010,'{"body": {"text": "\ud83e\udde9 Published skill release v1 \u00b7 Project shop\n\nSKILL.md (new)\n@@ -0,0 +1,5 @@\n+---\n+name: release\n+description: Cut a release of the shop.\n+---\n+Run the tests first.\n\nWritten and checked.", "spans": [{"style": "pre", "start": 45, "end": 163, "detail": ""}]}, "file": null, "buttons": [[{"label": "Roll back", "token": "NvSKUgSzWyXSoIUk"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-64.931@);
INSERT INTO "telegram_keys" VALUES('progress:5','notes',-1001000000001,10012,'{"body": {"text": "\u2705 Done \u00b7 1s \u00b7 tool calls: 1\n\ud83d\udcbb Run: true", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-63.503@);
INSERT INTO "telegram_keys" VALUES('skill-offer/notes/pww57','notes',-1001000000001,10016,'{"body": {"text": "\ud83d\udca1 New skill: lint \u00b7 Project shop\nHow to lint\n\nApproved.", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-62.893@);
INSERT INTO "telegram_keys" VALUES('skill-notice/pww57/837ab862615d4be2a99568ee9a9e67e2','notes',-1001000000001,10019,'{"body": {"text": "\u26a0\ufe0f Skill lint was not updated.\nThe agent left the draft unchanged.\n\nOK", "spans": []}, "file": null, "buttons": [[{"label": "Try again", "token": "dJZ70IdbbtuqpTFT"}, {"label": "Reject", "token": "SYwkxYh3ZJbYcoY5"}]], "buzz": true, "asks_for_text": false, "last_resort": false}',@KILLED-62.551@);
INSERT INTO "telegram_keys" VALUES('progress:7','notes',-1001000000001,10020,'{"body": {"text": "\u2705 Done \u00b7 0s \u00b7 tool calls: 1\n\ud83d\udcbb Run: true", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-61.768@);
INSERT INTO "telegram_keys" VALUES('skill-offer/notes/pr65g','notes',-1001000000001,10024,'{"body": {"text": "\ud83d\udca1 New skill: deploy \u00b7 Project shop\nHow to deploy", "spans": []}, "file": null, "buttons": [[{"label": "Approve", "token": "gadiq-01Wkyd7uYH"}, {"label": "Reject", "token": "FZbN_eHaCMnSzff2"}, {"label": "Details", "token": "H4WzLSi9yb9LN54Z"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-61.316@);
INSERT INTO "telegram_keys" VALUES('5de9907dcc5c455b86a87d3bc4bccc43','web',-1001000000001,10026,'{"body": {"text": "\u23f0 Schedules: 1\n\n#1 \u00b7 web\nonce, 2036-12-23 00:37 \u00b7 Asia/Taipei\nRenew the domain", "spans": []}, "file": null, "buttons": [[{"label": "Pause #1", "token": "Sf0LSriVwoXJN2v0"}, {"label": "Delete #1", "token": "hBxVtc-lHZbQoLNJ"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-58.874@);
INSERT INTO "telegram_keys" VALUES('c38bdf073b3d4b6abf8f587459a43b1d','web',-1001000000001,10028,'{"body": {"text": "\ud83e\udde0 Rules waiting for you (1)\n\nProject shop\nmqxwm \u00b7 Prices are in cents.\n   \u21b3 Pending: inferred from web''s work, not stated by you", "spans": []}, "file": null, "buttons": [[{"label": "Approve", "token": "G6dim1Mmuw62NXPD"}, {"label": "Reject", "token": "Oehpz4lUVwvGDJD1"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-58.794@);
INSERT INTO "telegram_keys" VALUES('63fadaa2d18343c09e5103760e88a083','web',-1001000000001,10030,'{"body": {"text": "\ud83d\udce5 Proposals waiting for you (2)\n\nweb\npev3s \u00b7 Wiki: Tax\npjaj5 \u00b7 Wiki: Cart", "spans": []}, "file": null, "buttons": [[{"label": "Approve pev3s", "token": "cACUA58DdimLqrKX"}, {"label": "Reject pev3s", "token": "6th5ddtCX17bXC30"}, {"label": "Details", "token": "kl-V62UVXKa6LOKF"}], [{"label": "Approve pjaj5", "token": "j58QzRUeBB5Shcg8"}, {"label": "Reject pjaj5", "token": "Ph137UhzBzHbCyOu"}, {"label": "Details", "token": "OJCzIAY2Fw3JA844"}], [{"label": "Approve all 2", "token": "SsnjYTgMqm4Ie--1"}, {"label": "Reject all 2", "token": "_j3n1UrDjzPe6f_6"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-58.717@);
INSERT INTO "telegram_keys" VALUES('28af2d1e723a44d284eadf8e14995884','web',-1001000000001,10033,'{"body": {"text": "\ud83e\udde9 release \u00b7 Project shop\n@ROOT@/agend/skills/_projects/shop-8d9001d32c6a/release\n\nv1 \u00b7 @TODAY@ 16:37 \u00b7 web: How to release\nv0 \u00b7 @TODAY@ 16:37 \u00b7 did not exist", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-58.602@);
INSERT INTO "telegram_keys" VALUES('7c51bd9e57504311a003050c820a7f76','web',-1001000000001,10034,'{"body": {"text": "\ud83d\udccb Context in use: 0%\n\n# Context Summary \u2014 @TODAY@ 16:37\n\n## Current task\nWe decided to use PostgreSQL. Never push to the remote.\n\n## Done\n\u2014\n\n## Key decisions\n- We decided to use PostgreSQL.\n- Never push to the remote.\n\n## Current state\nNoted.\n\n## Pending\n- #1 Translate the checkout (open)\n\n## Risks\n\u2014", "spans": [{"style": "expandable_blockquote", "start": 22, "end": 304, "detail": ""}]}, "file": null, "buttons": [[{"label": "Compact now", "token": "C8SZQoCB_9Xy4mRr"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-57.778@);
INSERT INTO "telegram_keys" VALUES('39eaf4344ba342fea32c2db166be69de','pong',-1001000000001,10040,'{"body": {"text": "This agent runs on Codex.", "spans": []}, "file": null, "buttons": [[{"label": "Continue on Claude Code", "token": "7UpcDENmR31Nqbeq"}], [{"label": "Continue on OpenCode", "token": "tT8Exat2qRfLm0u8"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-57.610@);
INSERT INTO "telegram_keys" VALUES('291fd8daa87340ab822b987975ddf58e','mail',-1001000000001,10042,'{"body": {"text": "There is no /statsu. Did you mean /status?", "spans": []}, "file": null, "buttons": [[{"label": "Send it to the agent", "token": "WRDikUC-BNrEsBuO"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-57.539@);
INSERT INTO "telegram_keys" VALUES('spawn/mail/blog/c9f9d39e31794c2d8cb06c23b92c5417','mail',-1001000000001,10044,'{"body": {"text": "\ud83c\udd95 mail wants to create the agent blog.\n\ud83d\udcc1 @ROOT@/work/blog\n\npermissions: \"full\"", "spans": [{"style": "pre", "start": 69, "end": 88, "detail": ""}]}, "file": null, "buttons": [[{"label": "Create", "token": "DtwqS__IOEE3-8JZ"}, {"label": "Don''t create", "token": "TjeQl4pj3eblHeVa"}]], "buzz": true, "asks_for_text": false, "last_resort": false}',@KILLED-56.547@);
INSERT INTO "telegram_keys" VALUES('progress:8','mail',-1001000000001,10045,'{"body": {"text": "\u2705 Done \u00b7 1s \u00b7 tool calls: 1\n\ud83d\udd27 Tool: create_instance", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-56.096@);
INSERT INTO "telegram_keys" VALUES('held:ops:11','ops',-1001000000001,10054,'{"body": {"text": "\u23f8 Held, not run (1):\n\u2022 Then deploy it", "spans": []}, "file": null, "buttons": [[{"label": "Run", "token": "dWwsyCygdQ5KAp96"}, {"label": "Discard", "token": "0wMx7krdS_DBq79q"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-52.748@);
INSERT INTO "telegram_keys" VALUES('progress:13','mail',-1001000000001,10059,'{"body": {"text": "\u2705 Done \u00b7 1s \u00b7 tool calls: 1\n\ud83d\udd27 Tool: delegate_task", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-51.369@);
INSERT INTO "telegram_keys" VALUES('progress:16','ping',-1001000000001,10066,'{"body": {"text": "\u2705 Done \u00b7 2s \u00b7 tool calls: 1\n\ud83d\udd27 Tool: send_to_instance", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-46.838@);
INSERT INTO "telegram_keys" VALUES('progress:17','pong',-1001000000001,10070,'{"body": {"text": "\u2705 Done \u00b7 2s \u00b7 tool calls: 1\n\ud83d\udd27 Tool: send_to_instance", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-44.970@);
INSERT INTO "telegram_keys" VALUES('hops:3:1','ping',-1001000000001,10072,'{"body": {"text": "\ud83d\udd01 These agents have been writing to each other for a while. Let them go on?\n\ud83d\udcac ping \u2192 pong: ball 3", "spans": []}, "file": null, "buttons": [[{"label": "Continue", "token": "UkIO5omaAV5W1d_t"}, {"label": "Stop", "token": "P_bxUqwiGX6ZUKIG"}]], "buzz": true, "asks_for_text": false, "last_resort": false}',@KILLED-44.074@);
INSERT INTO "telegram_keys" VALUES('3d559cbda26b45e4b0abef32a8c7f4dc','limited',-1001000000001,10075,'{"body": {"text": "\ud83d\udccb No previous session summary found. Starting fresh.\n\n\u26a0\ufe0f Codex has reached its usage limit. It resets at @TODAY@ 17:38 UTC.\nWait for the reset, or move to another backend with /backend.\n\nYou\u2019ve hit your usage limit. Try again at 5:37 PM.\n\nWill continue at 13:38.", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-42.466@);
INSERT INTO "telegram_keys" VALUES('b27539d37b2e4ce59bb79caa111357df','limited',-1001000000001,10078,'{"body": {"text": "\u26a0\ufe0f Codex has reached its usage limit. It resets at @TODAY@ 17:38 UTC.\nWait for the reset, or move to another backend with /backend.\n\nYou\u2019ve hit your usage limit. Try again at 5:37 PM.", "spans": []}, "file": null, "buttons": [[{"label": "Continue on Claude Code", "token": "XkKM368XCPxmVKvq"}], [{"label": "Continue on OpenCode", "token": "uD0wmZ4ys2A9B3dz"}], [{"label": "Continue at 13:38", "token": "VNXJp--dpv5df3Iv"}]], "buzz": true, "asks_for_text": false, "last_resort": false}',@KILLED-41.533@);
INSERT INTO "telegram_keys" VALUES('cost_guard/costly/f24ef5f731b94d459f3bd0dda27c22e3','costly',-1001000000001,10085,'{"body": {"text": "\u23f8 Paused at the daily limit of $0.05: $4.00 spent today.\nMessages wait until midnight. Resume allows another $0.05 today.", "spans": []}, "file": null, "buttons": [[{"label": "Resume", "token": "h4SqzSa5tO8sF6tm"}]], "buzz": true, "asks_for_text": false, "last_resort": false}',@KILLED-34.738@);
INSERT INTO "telegram_keys" VALUES('request:64aa48306ab3415ba75fc4b0d112e223','careful',-1001000000001,10093,'{"body": {"text": "\ud83d\udd10 Allow exec_command?\n\ntouch made.txt", "spans": [{"style": "pre", "start": 23, "end": 37, "detail": ""}]}, "file": null, "buttons": [[{"label": "Allow once", "token": "s9I6Y5sQQvtF1jpe"}, {"label": "Allow from now on", "token": "rTkXej2JBXw5XZp9"}, {"label": "Deny", "token": "wCnwD37r3ybEg7ny"}]], "buzz": true, "asks_for_text": false, "last_resort": false}',@KILLED-14.859@);
INSERT INTO "telegram_keys" VALUES('progress:30','',-1001000000001,10097,'{"body": {"text": "\u2705 Done \u00b7 1s \u00b7 tool calls: 1\n\ud83d\udd27 Tool: delegate_task", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-12.977@);
INSERT INTO "telegram_keys" VALUES('progress:31','api',-1001000000001,10101,'{"body": {"text": "\u23f3 Working \u00b7 3s", "spans": []}, "file": null, "buttons": [[{"label": "Cancel", "token": "WotuB3-a5C7Qjc5r"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-10.509@);
INSERT INTO "telegram_keys" VALUES('hang:31:1798216694829590895','api',-1001000000001,10102,'{"body": {"text": "\u26a0\ufe0f No sign of life for 6s. The agent may be stuck.", "spans": []}, "file": null, "buttons": [[{"label": "Cancel", "token": "oe1o7EylvPtqtxQw"}, {"label": "Restart", "token": "Yqx46NEf-MxkVmGy"}, {"label": "Wait", "token": "rR3Z0HSt2_drvp1W"}]], "buzz": true, "asks_for_text": false, "last_resort": false}',@KILLED-6.630@);
INSERT INTO "telegram_keys" VALUES('progress:28','careful',-1001000000001,10096,'{"body": {"text": "\u270b Waiting for you \u00b7 13s\n\u270f\ufe0f Edit: made.txt\u2026\n\u21aa\ufe0f Your steer goes in at the next step", "spans": []}, "file": null, "buttons": [[{"label": "Cancel", "token": "SgXT1rlwD1vjZrwj"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-4.756@);
INSERT INTO "telegram_keys" VALUES('dc84006fe666407ba55a4f72b941017a','notes',-1001000000001,10119,'{"body": {"text": "\ud83d\udea8 Hallucination Detected (signal: missing_file)\n- Trigger: referred twice to a file that does not exist: missing.log\n- Action taken: forced an update of context-summary.md; the agent was not stopped\n- Recommendation: use /new; the new conversation resumes from the summary", "spans": []}, "file": null, "buttons": [[{"label": "New conversation", "token": "SvoyOaQmDQYx72G0"}, {"label": "Cancel", "token": "QnqoCWMJ6whjTCqY"}]], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-2.758@);
INSERT INTO "telegram_keys" VALUES('progress:38','notes',-1001000000001,10118,'{"body": {"text": "\u2705 Done \u00b7 2s \u00b7 tool calls: 3\n\ud83d\udcd6 Read: missing.log \u00d73 \u26a0\ufe0f", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}',@KILLED-1.646@);
CREATE TABLE telegram_moves (old INTEGER PRIMARY KEY, new INTEGER NOT NULL);
CREATE TABLE telegram_outbox (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    position INTEGER NOT NULL,  -- a replacement inherits it
    place    TEXT NOT NULL,
    kind     TEXT NOT NULL,     -- message, digest or amendment
    rank     INTEGER NOT NULL,
    key      TEXT,
    begun    INTEGER NOT NULL DEFAULT 0,  -- whether a part has been delivered
    parts    TEXT NOT NULL      -- JSON: those not yet delivered
);
INSERT INTO "telegram_outbox" VALUES(76,1,'mail','message',2,NULL,0,'[{"body": {"text": "The draft", "spans": []}, "file": null, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}, {"body": {"text": "", "spans": []}, "file": {"name": "letter.txt", "copy": "a83f4a5b11ca4848a633f4aad0a73e21", "content": "", "photo": false}, "buttons": [], "buzz": false, "asks_for_text": false, "last_resort": false}]');
INSERT INTO "telegram_outbox" VALUES(77,2,'mail','message',2,NULL,0,'[{"body": {"text": "The letter is ready.", "spans": [{"style": "bold", "start": 14, "end": 19, "detail": ""}]}, "file": null, "buttons": [], "buzz": true, "asks_for_text": false, "last_resort": false}]');
CREATE TABLE telegram_pause (id INTEGER PRIMARY KEY CHECK (id = 1), until REAL NOT NULL);
CREATE TABLE telegram_topic_requests (place TEXT PRIMARY KEY, title TEXT NOT NULL);
CREATE TABLE telegram_topics (
    chat  INTEGER NOT NULL,
    topic INTEGER NOT NULL,
    place TEXT,  -- NULL when deleted
    PRIMARY KEY (chat, topic)
);
CREATE TABLE telegram_updates (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    identity TEXT NOT NULL UNIQUE,
    said     TEXT  -- JSON, unredacted; NULL once handed to the fleet
);
INSERT INTO "telegram_updates" VALUES(1,'telegram:7000000001:1000:10001:1798216631',NULL);
INSERT INTO "telegram_updates" VALUES(2,'telegram:7000000001:1001:10004:1798216634',NULL);
INSERT INTO "telegram_updates" VALUES(3,'telegram:7000000001:1002:query10008',NULL);
INSERT INTO "telegram_updates" VALUES(4,'telegram:7000000001:1003:10011:1798216636',NULL);
INSERT INTO "telegram_updates" VALUES(5,'telegram:7000000001:1004:10014:1798216637',NULL);
INSERT INTO "telegram_updates" VALUES(6,'telegram:7000000001:1005:query10017',NULL);
INSERT INTO "telegram_updates" VALUES(7,'telegram:7000000001:1006:10018:1798216638',NULL);
INSERT INTO "telegram_updates" VALUES(8,'telegram:7000000001:1007:10022:1798216639',NULL);
INSERT INTO "telegram_updates" VALUES(9,'telegram:7000000001:1008:10025:1798216642',NULL);
INSERT INTO "telegram_updates" VALUES(10,'telegram:7000000001:1009:10027:1798216642',NULL);
INSERT INTO "telegram_updates" VALUES(11,'telegram:7000000001:1010:10029:1798216642',NULL);
INSERT INTO "telegram_updates" VALUES(12,'telegram:7000000001:1011:10031:1798216642',NULL);
INSERT INTO "telegram_updates" VALUES(13,'telegram:7000000001:1012:10032:1798216642',NULL);
INSERT INTO "telegram_updates" VALUES(14,'telegram:7000000001:1013:10035:1798216643',NULL);
INSERT INTO "telegram_updates" VALUES(15,'telegram:7000000001:1014:10037:1798216643',NULL);
INSERT INTO "telegram_updates" VALUES(16,'telegram:7000000001:1015:10039:1798216643',NULL);
INSERT INTO "telegram_updates" VALUES(17,'telegram:7000000001:1016:10041:1798216643',NULL);
INSERT INTO "telegram_updates" VALUES(18,'telegram:7000000001:1017:10043:1798216643',NULL);
INSERT INTO "telegram_updates" VALUES(19,'telegram:7000000001:1018:10047:1798216645',NULL);
INSERT INTO "telegram_updates" VALUES(20,'telegram:7000000001:1019:10049:1798216646',NULL);
INSERT INTO "telegram_updates" VALUES(21,'telegram:7000000001:1020:10051:1798216647',NULL);
INSERT INTO "telegram_updates" VALUES(22,'telegram:7000000001:1021:10052:1798216648',NULL);
INSERT INTO "telegram_updates" VALUES(23,'telegram:7000000001:1022:10053:1798216648',NULL);
INSERT INTO "telegram_updates" VALUES(24,'telegram:7000000001:1023:10055:1798216648',NULL);
INSERT INTO "telegram_updates" VALUES(25,'telegram:7000000001:1024:10057:1798216648',NULL);
INSERT INTO "telegram_updates" VALUES(26,'telegram:7000000001:1025:10063:1798216652',NULL);
INSERT INTO "telegram_updates" VALUES(27,'telegram:7000000001:1026:10074:1798216657',NULL);
INSERT INTO "telegram_updates" VALUES(28,'telegram:7000000001:1027:query10076',NULL);
INSERT INTO "telegram_updates" VALUES(29,'telegram:7000000001:1028:10077:1798216658',NULL);
INSERT INTO "telegram_updates" VALUES(30,'telegram:7000000001:1029:10079:1798216659',NULL);
INSERT INTO "telegram_updates" VALUES(31,'telegram:7000000001:1030:10082:1798216663',NULL);
INSERT INTO "telegram_updates" VALUES(32,'telegram:7000000001:1031:10084:1798216664',NULL);
INSERT INTO "telegram_updates" VALUES(33,'telegram:7000000001:1032:10086:1798216666',NULL);
INSERT INTO "telegram_updates" VALUES(34,'telegram:7000000001:1033:10090:1798216683',NULL);
INSERT INTO "telegram_updates" VALUES(35,'telegram:7000000001:1034:10092:1798216683',NULL);
INSERT INTO "telegram_updates" VALUES(36,'telegram:7000000001:1035:10094:1798216686',NULL);
INSERT INTO "telegram_updates" VALUES(37,'telegram:7000000001:1036:10095:1798216686',NULL);
INSERT INTO "telegram_updates" VALUES(38,'telegram:7000000001:1037:10103:1798216694',NULL);
INSERT INTO "telegram_updates" VALUES(39,'telegram:7000000001:1038:10104:1798216694',NULL);
INSERT INTO "telegram_updates" VALUES(40,'telegram:7000000001:1039:10105:1798216694',NULL);
INSERT INTO "telegram_updates" VALUES(41,'telegram:7000000001:1040:10106:1798216694',NULL);
INSERT INTO "telegram_updates" VALUES(42,'telegram:7000000001:1041:10107:1798216694',NULL);
INSERT INTO "telegram_updates" VALUES(43,'telegram:7000000001:1042:10108:1798216694',NULL);
INSERT INTO "telegram_updates" VALUES(44,'telegram:7000000001:1043:10112:1798216695',NULL);
INSERT INTO "telegram_updates" VALUES(45,'telegram:7000000001:1044:10114:1798216697',NULL);
INSERT INTO "telegram_updates" VALUES(46,'telegram:7000000001:1045:10115:1798216697',NULL);
INSERT INTO "telegram_updates" VALUES(47,'telegram:7000000001:1046:10116:1798216697',NULL);
INSERT INTO "telegram_updates" VALUES(48,'telegram:7000000001:1047:10121:1798216699','{"identity": "telegram:7000000001:1047:10121:1798216699", "message_id": 10121, "date": 1798216699, "topic": 107, "place": "ping", "user": "1001", "listed": true, "text": "File this invoice", "links": "", "forwarded": false, "quoted": "", "answers": null, "album": null, "attachment": {"medium": "file", "file_id": "file10122", "name": "invoice.txt", "size": 10}}');
INSERT INTO "telegram_updates" VALUES(49,'telegram:7000000001:1048:10123:1798216699',NULL);
CREATE TABLE telegram_writes (id INTEGER PRIMARY KEY, at REAL NOT NULL);
INSERT INTO "telegram_writes" VALUES(31,@KILLED-58.874@);
INSERT INTO "telegram_writes" VALUES(32,@KILLED-58.795@);
INSERT INTO "telegram_writes" VALUES(33,@KILLED-58.717@);
INSERT INTO "telegram_writes" VALUES(34,@KILLED-58.602@);
INSERT INTO "telegram_writes" VALUES(35,@KILLED-57.779@);
INSERT INTO "telegram_writes" VALUES(36,@KILLED-57.736@);
INSERT INTO "telegram_writes" VALUES(37,@KILLED-57.679@);
INSERT INTO "telegram_writes" VALUES(38,@KILLED-57.610@);
INSERT INTO "telegram_writes" VALUES(39,@KILLED-57.539@);
INSERT INTO "telegram_writes" VALUES(40,@KILLED-56.547@);
INSERT INTO "telegram_writes" VALUES(41,@KILLED-56.488@);
INSERT INTO "telegram_writes" VALUES(42,@KILLED-56.387@);
INSERT INTO "telegram_writes" VALUES(43,@KILLED-56.221@);
INSERT INTO "telegram_writes" VALUES(44,@KILLED-56.111@);
INSERT INTO "telegram_writes" VALUES(45,@KILLED-54.867@);
INSERT INTO "telegram_writes" VALUES(46,@KILLED-53.890@);
INSERT INTO "telegram_writes" VALUES(47,@KILLED-52.749@);
INSERT INTO "telegram_writes" VALUES(48,@KILLED-52.684@);
INSERT INTO "telegram_writes" VALUES(49,@KILLED-52.463@);
INSERT INTO "telegram_writes" VALUES(50,@KILLED-52.007@);
INSERT INTO "telegram_writes" VALUES(51,@KILLED-51.923@);
INSERT INTO "telegram_writes" VALUES(52,@KILLED-51.820@);
INSERT INTO "telegram_writes" VALUES(53,@KILLED-51.790@);
INSERT INTO "telegram_writes" VALUES(54,@KILLED-51.603@);
INSERT INTO "telegram_writes" VALUES(55,@KILLED-51.482@);
INSERT INTO "telegram_writes" VALUES(56,@KILLED-51.395@);
INSERT INTO "telegram_writes" VALUES(57,@KILLED-47.982@);
INSERT INTO "telegram_writes" VALUES(58,@KILLED-47.930@);
INSERT INTO "telegram_writes" VALUES(59,@KILLED-47.905@);
INSERT INTO "telegram_writes" VALUES(60,@KILLED-46.879@);
INSERT INTO "telegram_writes" VALUES(61,@KILLED-46.838@);
INSERT INTO "telegram_writes" VALUES(62,@KILLED-46.081@);
INSERT INTO "telegram_writes" VALUES(63,@KILLED-46.042@);
INSERT INTO "telegram_writes" VALUES(64,@KILLED-45.971@);
INSERT INTO "telegram_writes" VALUES(65,@KILLED-45.867@);
INSERT INTO "telegram_writes" VALUES(66,@KILLED-45.032@);
INSERT INTO "telegram_writes" VALUES(67,@KILLED-44.997@);
INSERT INTO "telegram_writes" VALUES(68,@KILLED-44.074@);
INSERT INTO "telegram_writes" VALUES(69,@KILLED-44.017@);
INSERT INTO "telegram_writes" VALUES(70,@KILLED-42.685@);
INSERT INTO "telegram_writes" VALUES(71,@KILLED-42.466@);
INSERT INTO "telegram_writes" VALUES(72,@KILLED-41.533@);
INSERT INTO "telegram_writes" VALUES(73,@KILLED-39.840@);
INSERT INTO "telegram_writes" VALUES(74,@KILLED-38.131@);
INSERT INTO "telegram_writes" VALUES(75,@KILLED-36.731@);
INSERT INTO "telegram_writes" VALUES(76,@KILLED-34.738@);
INSERT INTO "telegram_writes" VALUES(77,@KILLED-34.590@);
INSERT INTO "telegram_writes" VALUES(78,@KILLED-34.483@);
INSERT INTO "telegram_writes" VALUES(79,@KILLED-21.343@);
INSERT INTO "telegram_writes" VALUES(80,@KILLED-17.887@);
INSERT INTO "telegram_writes" VALUES(81,@KILLED-14.860@);
INSERT INTO "telegram_writes" VALUES(82,@KILLED-14.656@);
INSERT INTO "telegram_writes" VALUES(83,@KILLED-14.589@);
INSERT INTO "telegram_writes" VALUES(84,@KILLED-13.463@);
INSERT INTO "telegram_writes" VALUES(85,@KILLED-13.382@);
INSERT INTO "telegram_writes" VALUES(86,@KILLED-13.318@);
INSERT INTO "telegram_writes" VALUES(87,@KILLED-13.242@);
INSERT INTO "telegram_writes" VALUES(88,@KILLED-13.015@);
INSERT INTO "telegram_writes" VALUES(89,@KILLED-12.977@);
INSERT INTO "telegram_writes" VALUES(90,@KILLED-10.509@);
INSERT INTO "telegram_writes" VALUES(91,@KILLED-6.631@);
INSERT INTO "telegram_writes" VALUES(92,@KILLED-6.527@);
INSERT INTO "telegram_writes" VALUES(93,@KILLED-6.510@);
INSERT INTO "telegram_writes" VALUES(94,@KILLED-6.431@);
INSERT INTO "telegram_writes" VALUES(95,@KILLED-4.764@);
INSERT INTO "telegram_writes" VALUES(96,@KILLED-4.311@);
INSERT INTO "telegram_writes" VALUES(97,@KILLED-4.090@);
INSERT INTO "telegram_writes" VALUES(98,@KILLED-3.170@);
INSERT INTO "telegram_writes" VALUES(99,@KILLED-3.096@);
INSERT INTO "telegram_writes" VALUES(100,@KILLED-2.785@);
INSERT INTO "telegram_writes" VALUES(101,@KILLED-2.758@);
INSERT INTO "telegram_writes" VALUES(102,@KILLED-2.718@);
INSERT INTO "telegram_writes" VALUES(103,@KILLED-2.398@);
INSERT INTO "telegram_writes" VALUES(104,@KILLED-2.365@);
INSERT INTO "telegram_writes" VALUES(105,@KILLED-2.110@);
INSERT INTO "telegram_writes" VALUES(106,@KILLED-1.806@);
INSERT INTO "telegram_writes" VALUES(107,@KILLED-1.646@);
INSERT INTO "telegram_writes" VALUES(108,@KILLED-0.968@);
INSERT INTO "telegram_writes" VALUES(109,@KILLED-0.897@);
INSERT INTO "telegram_writes" VALUES(110,@KILLED-0.550@);
INSERT INTO "telegram_writes" VALUES(111,@KILLED+0.483@);
CREATE TABLE tombstones (
    id    INTEGER PRIMARY KEY,
    kind  TEXT NOT NULL,
    agent TEXT NOT NULL,
    quote TEXT NOT NULL,
    gist  TEXT NOT NULL,
    at    REAL NOT NULL
);
CREATE TABLE usage (
    day           TEXT NOT NULL,  -- in cost_guard.timezone
    report_day    TEXT NOT NULL,  -- of the daily summary that covers it
    agent         TEXT NOT NULL,
    backend       TEXT NOT NULL,
    purpose       TEXT NOT NULL,  -- work, review or summary
    turns         INTEGER NOT NULL,
    failures      INTEGER NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    unpriced      INTEGER NOT NULL,  -- reports of use that named no price
    cost_usd      REAL NOT NULL,
    credits       REAL NOT NULL,
    PRIMARY KEY (day, agent, report_day, backend, purpose)
) WITHOUT ROWID;
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','costly','claude-code','summary',0,0,100,20,0,0.0008,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','costly','claude-code','work',1,0,900000,20000,0,4.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','desk','codex','work',1,0,100,20,1,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','general','codex','work',1,0,200,40,2,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','limited','codex','work',2,2,0,0,0,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','mail','codex','work',4,0,800,160,8,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','notes','codex','review',0,0,400,80,4,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','notes','codex','work',4,0,900,180,9,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','ops','codex','work',1,0,0,0,0,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','ping','codex','work',2,0,400,80,4,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','pong','codex','work',1,0,200,40,2,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','spare','codex','work',3,2,100,20,1,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','web','codex','review',0,0,200,40,2,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','web','codex','summary',0,0,100,20,1,0.0,0.0);
INSERT INTO "usage" VALUES('@TODAY@','@TODAY@','web','codex','work',3,0,900,180,9,0.0,0.0);
CREATE TABLE usage_limits (
    backend   TEXT NOT NULL,
    name      TEXT NOT NULL,
    fraction  REAL,
    resets_at REAL,
    seen_at   REAL NOT NULL,
    PRIMARY KEY (backend, name)
) WITHOUT ROWID;
CREATE INDEX journal_by_agent ON journal (agent, id);
CREATE INDEX journal_by_kind ON journal (agent, kind, id);
CREATE UNIQUE INDEX journal_by_call ON journal (agent, call_id, kind) WHERE call_id IS NOT NULL;
CREATE INDEX telegram_outbox_by_key ON telegram_outbox (key) WHERE key IS NOT NULL;
CREATE INDEX telegram_outbox_by_place ON telegram_outbox (place);
CREATE INDEX telegram_keys_by_message ON telegram_keys (chat, message_id);
CREATE INDEX inbox_by_agent ON inbox (agent, state);
CREATE INDEX buttons_by_message ON buttons (message);
CREATE INDEX rules_by_shelf ON rules (status, scope, owner);
CREATE INDEX rules_by_gist ON rules (gist);
CREATE INDEX rule_history_by_change ON rule_history (change);
CREATE INDEX rule_history_by_rule ON rule_history (rule_id);
CREATE INDEX proposals_by_state ON proposals (state, kind);
CREATE INDEX errands_by_state ON errands (state);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('inbox',39);
INSERT INTO "sqlite_sequence" VALUES('journal',78);
INSERT INTO "sqlite_sequence" VALUES('chains',4);
INSERT INTO "sqlite_sequence" VALUES('telegram_outbox',77);
INSERT INTO "sqlite_sequence" VALUES('telegram_updates',49);
INSERT INTO "sqlite_sequence" VALUES('board',1);
INSERT INTO "sqlite_sequence" VALUES('rule_changes',2);
INSERT INTO "sqlite_sequence" VALUES('skill_versions',2);
INSERT INTO "sqlite_sequence" VALUES('schedules',3);
INSERT INTO "sqlite_sequence" VALUES('errands',2);
INSERT INTO "sqlite_sequence" VALUES('held_letters',1);
COMMIT;
PRAGMA user_version = 8;
