"""A crawl of one host on a fake clock, and the ways in which hosts refuse requests.

A policy is a function of (time, page) that returns SERVE, REFUSE, or the seconds of a Retry-After.
"""

import heapq
import itertools
import math
import random
from collections import Counter, deque

from webcrawler.frontier.pacing import Pace
from webcrawler.frontier.refusals import Refusals

SERVE, REFUSE = "serve", None
EPOCH = 1_800_000_000


class Crawl:
    """Page 0 links to all the others, or with `chain` each page to the next."""

    def __init__(
        self,
        policy,
        pages,
        *,
        latency=0.03,
        concurrency=10,
        floor=0,
        chain=False,
        seed=0,
        refusal_latency=None,
    ):
        self.refusal_latency = refusal_latency or latency
        self.policy, self.size, self.latency, self.chain = policy, pages, latency, chain
        self.free, self.random = concurrency, random.Random(seed)
        self.pace = Pace(floor)
        self.judge = Refusals(self.pace)
        self.now, self.events, self.order = EPOCH, [], itertools.count()
        self.fresh, self.retries, self.control = deque([0]), deque(), None
        self.served, self.given_up = {}, {}  # page: when
        self.sent_at, self.refusals, self.controls = [], 0, 0
        self.run()

    @property
    def seconds(self):
        return self.now - EPOCH

    def run(self):
        while (waiting := self.control or self.retries or self.fresh) or self.events:
            if self.pace.is_shut(self.now):
                left = set(range(self.size)) - set(self.served) - set(self.given_up)
                self.given_up |= dict.fromkeys(left, self.seconds)
                return
            send_at = max(self.now, self.pace.ready_at) if waiting and self.free else math.inf
            if self.events and self.events[0][0] <= send_at:
                self.now, _, action, arguments = heapq.heappop(self.events)
                action(*arguments)
                self.control = self.control or self.judge.take_control()
                continue
            self.now = send_at + 1e-6  # sending takes time, so no two requests share a moment
            if self.control:
                self.send(int(self.control), self.control_answered)
                self.control = None
            else:
                self.send(waiting.popleft(), self.page_answered)

    def after(self, seconds, action, *arguments):
        heapq.heappush(self.events, (self.now + seconds, next(self.order), action, arguments))

    def send(self, page, answered):
        self.free -= 1
        self.sent_at.append(self.seconds)
        self.pace.sent(self.now)
        verdict = self.policy(self.seconds, page)
        self.refusals += verdict != SERVE
        latency = self.latency if verdict == SERVE else self.refusal_latency
        self.after(latency * self.random.uniform(0.8, 1.2), answered, page, self.now, verdict)

    def control_answered(self, page, sent_at, verdict):
        self.free += 1
        self.controls += 1
        served = verdict == SERVE
        self.judge.control_answered(self.now, sent_at, None if served else verdict, served=served)

    def page_answered(self, page, sent_at, verdict):
        self.free += 1
        if verdict == SERVE:
            self.judge.control = str(page)
            self.judge.served(str(page), self.now)
            self.served[page] = self.seconds
            if self.chain or not page:
                self.fresh += range(page + 1, min(page + 2, self.size) if self.chain else self.size)
        elif wait := self.judge.refused(str(page), self.now, sent_at, verdict, len(self.fresh)):
            self.after(wait, self.retries.append, page)
        else:
            self.given_up[page] = self.seconds


def token_bucket(rate, burst, refusal=REFUSE):
    tokens, last = burst, 0

    def policy(now, page):
        nonlocal tokens, last
        tokens, last = min(burst, tokens + (now - last) * rate), now
        if tokens < 1:
            return refusal
        tokens -= 1
        return SERVE

    return policy


def fixed_window(allowed, seconds, *, tells=False):
    counts = Counter()

    def policy(now, page):
        counts[now // seconds] += 1
        if counts[now // seconds] <= allowed:
            return SERVE
        return math.ceil(seconds - now % seconds) if tells else REFUSE

    return policy


def sliding_window(allowed, seconds, *, counts_refusals=False):
    recent = deque()

    def policy(now, page):
        while recent and recent[0] <= now - seconds:
            recent.popleft()
        full = len(recent) >= allowed
        if counts_refusals or not full:
            recent.append(now)
        return REFUSE if full else SERVE

    return policy


def penalty_box(limit, seconds, *, extends=False):
    """Whoever oversteps `limit` is shut out for a while. With `extends`, each request restarts that."""
    until = 0

    def policy(now, page):
        nonlocal until
        boxed = now < until
        if not boxed and limit(now, page) == SERVE:
            return SERVE
        if extends or not boxed:
            until = now + seconds
        return REFUSE

    return policy


def during(start, end, policy):
    return lambda now, page: policy(now, page) if start <= now < end else SERVE


def closed(refusal=REFUSE):
    return lambda now, page: refusal


def refusing(pages, refusal=REFUSE, otherwise=lambda now, page: SERVE):
    return lambda now, page: refusal if page in pages else otherwise(now, page)


def at_random(share, seed=0):
    dice = random.Random(f"refusals {seed}")
    return lambda now, page: REFUSE if dice.random() < share else SERVE


def at_first_try():
    seen = set()
    return lambda now, page: SERVE if page in seen else seen.add(page)
