-- Format 1 of crawl.db. Tables are singular and may change with the format.
-- Views are plural, and are what docs/outputs.md promises to users' own SQL.

CREATE TABLE crawl (
    id INTEGER PRIMARY KEY,
    started_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    finished_at TEXT,               -- null while it runs, and once it is interrupted
    fin INTEGER NOT NULL DEFAULT 0,
    shape TEXT NOT NULL,            -- a hash of all that shapes the results: a resume must match it
    options TEXT NOT NULL,          -- JSON
    progress TEXT NOT NULL,         -- JSON
    traps BLOB
);

-- Ids hold across crawls. There is no index on the text: a crawl keeps a hash table of it in memory.
CREATE TABLE url (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL
);

CREATE TABLE start (
    crawl_id INTEGER NOT NULL,
    url_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (crawl_id, url_id)
) WITHOUT ROWID;

-- What the sitemaps list.
CREATE TABLE listed (
    crawl_id INTEGER NOT NULL,
    url_id INTEGER NOT NULL,
    PRIMARY KEY (crawl_id, url_id)
) WITHOUT ROWID;

-- Every URL seen that is not a page: skipped where it has a reason, else queued.
CREATE TABLE frontier (
    crawl_id INTEGER NOT NULL,
    url_id INTEGER NOT NULL,
    reason TEXT,
    origin TEXT,                    -- of a queued URL
    turn INTEGER NOT NULL,
    depth INTEGER,
    parent_id INTEGER,
    is_start INTEGER NOT NULL,
    rule INTEGER,
    mark INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    not_before REAL NOT NULL,
    request TEXT,                   -- JSON, for a request that a subclass made its own
    PRIMARY KEY (crawl_id, url_id)
) WITHOUT ROWID;

CREATE INDEX queue ON frontier (crawl_id, origin, turn) WHERE reason IS NULL;

-- A page in one crawl.
CREATE TABLE visit (
    id INTEGER PRIMARY KEY,
    crawl_id INTEGER NOT NULL,
    url_id INTEGER NOT NULL,
    content_id INTEGER NOT NULL,
    status INTEGER,
    error TEXT,
    depth INTEGER,
    parent_id INTEGER,
    fetched_at TEXT NOT NULL,
    data TEXT,                      -- JSON
    UNIQUE (crawl_id, url_id)
);

-- What a page held. Crawls that find it unchanged share the row.
CREATE TABLE content (
    id INTEGER PRIMARY KEY,
    url_id INTEGER NOT NULL,
    body_id INTEGER,
    digest BLOB,                    -- of the body
    etag TEXT,
    last_modified TEXT,
    content_type TEXT,
    size INTEGER,
    title TEXT,
    description TEXT,
    canonical TEXT,
    noindex INTEGER NOT NULL,
    redirect TEXT,
    rendered INTEGER NOT NULL,
    headers TEXT NOT NULL,          -- JSON: the few response headers that shape how the body is read
    links TEXT NOT NULL             -- JSON: url ids in page order, with repeats
);

CREATE INDEX versions ON content (url_id) WHERE body_id IS NOT NULL;

CREATE TABLE body (
    id INTEGER PRIMARY KEY,
    data BLOB NOT NULL              -- one Zstandard frame
);

CREATE TABLE hit (
    crawl_id INTEGER NOT NULL,
    url_id INTEGER NOT NULL,
    counts TEXT NOT NULL,           -- JSON: keyword to count
    UNIQUE (crawl_id, url_id)
);

-- A URL that `check` tests without making it a page. Each step of a redirect has a row.
CREATE TABLE link_check (
    crawl_id INTEGER NOT NULL,
    url_id INTEGER NOT NULL,
    origin TEXT,                    -- while it waits its turn
    status INTEGER,
    error TEXT,
    redirect_id INTEGER,
    skipped TEXT,                   -- why it was never requested
    PRIMARY KEY (crawl_id, url_id)
) WITHOUT ROWID;

CREATE INDEX check_queue ON link_check (crawl_id, origin, url_id) WHERE origin IS NOT NULL;

CREATE VIEW crawls AS
SELECT id, started_at, finished_at, fin, options FROM crawl;

-- The newest crawl that got past its start URL.
CREATE VIEW latest_crawl AS
SELECT * FROM crawls WHERE id = (SELECT max(id) FROM crawl WHERE json_extract(progress, '$.started'));

CREATE VIEW page_history AS
SELECT visit.crawl_id, url.url, status, error, depth, parent.url AS parent, content_type, size, title,
    description, canonical, noindex, redirect, data, rendered, fetched_at, body_id
FROM visit
JOIN url ON url.id = visit.url_id
JOIN content ON content.id = visit.content_id
LEFT JOIN url AS parent ON parent.id = visit.parent_id;

CREATE VIEW pages AS
SELECT * FROM page_history WHERE crawl_id = (SELECT id FROM latest_crawl);

CREATE VIEW links AS
SELECT source.url AS source, target.url AS target, link.key + 1 AS position
FROM visit
JOIN url AS source ON source.id = visit.url_id
JOIN content ON content.id = visit.content_id
JOIN json_each(content.links) AS link
JOIN url AS target ON target.id = link.value
WHERE visit.crawl_id = (SELECT id FROM latest_crawl);

CREATE VIEW skipped AS
SELECT url.url, reason, parent.url AS parent
FROM frontier
JOIN url ON url.id = frontier.url_id
LEFT JOIN url AS parent ON parent.id = frontier.parent_id
WHERE crawl_id = (SELECT id FROM latest_crawl) AND reason IS NOT NULL;

-- What still waits when a crawl is stopped or interrupted counts as skipped.
CREATE VIEW checks AS
SELECT url.url, status, error, target.url AS redirect, iif(origin IS NULL, skipped, 'stopped') AS skipped
FROM link_check
JOIN url ON url.id = link_check.url_id
LEFT JOIN url AS target ON target.id = link_check.redirect_id
WHERE crawl_id = (SELECT id FROM latest_crawl);

CREATE VIEW keyword_hits AS
SELECT counted.key AS keyword, url.url, counted.value AS count
FROM hit
JOIN url ON url.id = hit.url_id
JOIN json_each(hit.counts) AS counted
WHERE crawl_id = (SELECT id FROM latest_crawl);

CREATE VIEW bodies AS
SELECT id, data FROM body;
