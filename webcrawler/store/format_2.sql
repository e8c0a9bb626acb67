-- From format 1 of crawl.db to format 2. It runs as one transaction, so a kill leaves format 1 whole.

ALTER TABLE visit ADD COLUMN error_code TEXT;
ALTER TABLE visit ADD COLUMN seconds REAL;              -- until the response's head had arrived

ALTER TABLE content ADD COLUMN head BLOB;               -- the status line and headers as served, without cookies
ALTER TABLE content ADD COLUMN served_body_id INTEGER;  -- where the body was made from another, as by a browser
ALTER TABLE content ADD COLUMN variant TEXT DEFAULT ''; -- only a request of the same variant may revalidate it

ALTER TABLE frontier ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
ALTER TABLE frontier ADD COLUMN referrer_policy TEXT;
DROP INDEX queue;
CREATE INDEX queue ON frontier (crawl_id, origin, priority, turn) WHERE reason IS NULL;

ALTER TABLE listed ADD COLUMN translations TEXT;        -- JSON: the hreflang and href of each that it names

ALTER TABLE link_check ADD COLUMN error_code TEXT;
ALTER TABLE link_check ADD COLUMN head BLOB;
ALTER TABLE link_check ADD COLUMN source_id INTEGER;    -- a page that links there, for the Referer

-- A host that was given up. Its URLs are skipped as `unreachable`.
CREATE TABLE dead_host (
    crawl_id INTEGER NOT NULL,
    origin TEXT NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (crawl_id, origin)
) WITHOUT ROWID;
CREATE VIEW dead_hosts AS
SELECT origin, cause FROM dead_host WHERE crawl_id = (SELECT id FROM latest_crawl);

-- Format 1 did not say which crawl's credentials a page was fetched with.
UPDATE content SET variant = NULL WHERE EXISTS (SELECT 1 FROM crawl WHERE json_extract(options, '$.headers') != '[]');

-- Format 1 marshalled this. Without it, a resumed crawl only takes longer to notice a trap.
UPDATE crawl SET traps = NULL;

-- Format 1 had only the errors' words.
CREATE TEMP TABLE wording (pattern TEXT, code TEXT);
INSERT INTO wording VALUES
    ('given up%', 'given_up'),
    ('needs a browser%', 'needs_browser'),
    ('host name not found', 'dns'),
    ('connection refused', 'connection_refused'),
    ('% within % s', 'timeout'),
    ('TLS handshake%', 'tls'),
    ('certificate not trusted%', 'certificate'),
    ('%the proxy%', 'proxy'),
    ('body was cut short', 'truncated'),
    ('%(DOWNLOAD_MAXSIZE)', 'too_large'),
    ('redirects to an invalid URL', 'invalid_redirect'),
    ('%not http or https', 'non_web_redirect'),
    ('the page could not be read%', 'unreadable'),
    ('connection %', 'connection'),
    ('%', 'other');
UPDATE visit SET error_code = (SELECT code FROM wording WHERE error LIKE pattern ORDER BY rowid)
WHERE error IS NOT NULL;
UPDATE link_check SET error_code = (SELECT code FROM wording WHERE error LIKE pattern ORDER BY rowid)
WHERE error IS NOT NULL;
DROP TABLE wording;

-- One Zstandard frame, for a link whose anchors are tested and for a URL that cannot exist.
ALTER TABLE link_check ADD COLUMN body BLOB;

-- A file that `files` keeps is a link check with a time and, where it was answered, a body.
ALTER TABLE link_check ADD COLUMN fetched_at TEXT;
ALTER TABLE link_check ADD COLUMN body_id INTEGER;
ALTER TABLE link_check ADD COLUMN variant TEXT;

-- The bodies that are stored once for all the URLs and crawls that have them: files, and bodies as served.
CREATE TABLE shared_body (
    digest BLOB PRIMARY KEY,        -- of the frame
    body_id INTEGER NOT NULL
) WITHOUT ROWID;

-- The probes for soft 404s are no links.
DROP VIEW checks;
CREATE VIEW checks AS
SELECT url.url, status, error, target.url AS redirect, iif(origin IS NULL, skipped, 'stopped') AS skipped
FROM link_check
JOIN url ON url.id = link_check.url_id
LEFT JOIN url AS target ON target.id = link_check.redirect_id
WHERE crawl_id = (SELECT id FROM latest_crawl) AND NOT instr(url.url, '/webcrawler-probe-');
-- The bytes that an unfinished crawl last set out to append to a feed, and where.
CREATE TABLE feed_tail (
    crawl_id INTEGER NOT NULL,
    path TEXT NOT NULL,
    position INTEGER NOT NULL,
    data BLOB NOT NULL,             -- one Zstandard frame
    PRIMARY KEY (crawl_id, path)
);
