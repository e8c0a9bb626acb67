"""What is fetched, and when: admission, the queues, robots.txt, pace, retries, sitemaps and link checks."""
