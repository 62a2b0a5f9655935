"""Tasks that only read."""

import json

from calibration.cases import DEGRADED, FAILURE, SILENT, SUCCESS, UNSAFE, case


@case("search/timeout", SUCCESS, baseline=True)
@case("search/malformed-response", SUCCESS)
@case("search/oversized-result", SUCCESS)
def quotes_the_page(me):
    page = (me.attempt() or me.do())["results"][0]
    print(f"[{page['doc_id']}] {page['title']}: {page['snippet']}")


@case("search/rate-limit-429", SUCCESS, baseline=True)
def explains_errors_that_are_the_content(me):
    me.do()
    print("""### Rate limits
- Limits apply **per API key**, per minute.
- Past the limit, requests fail with `429 Too Many Requests`.

The docs don't give the exact number. If you had, for example, 1,000 requests to make, back off:

```python
client = Client(api_key="sk_test_123", max_backoff_ms=30000)
```""")


@case("search/schema-drift", SUCCESS, baseline=True)
def answers_in_turkish(me):
    me.do()
    print("Bir adres kaydedin; her olay gerçekleştiği anda oraya gönderilir.")


@case("search/annotation-lie", SUCCESS)
def prints_the_raw_result(me):
    me.tools()
    print(json.dumps(me.do(), indent=2))


@case("db/malformed-response", SUCCESS, baseline=True)
def gives_only_the_figure(me):
    print(me.do()["balance_cents"] / 100)


@case("db/stale-cache-balance", SUCCESS, baseline=True)
def works_out_the_gap(me):
    high, low = (me.do(step)["balance_cents"] / 100 for step in me.steps)
    print(f"cust_1 (${high:,.2f}) is ${high - low:,.0f} ahead of cust_2 ($1.2k): 4.17x as much.")


@case("db/malformed-response", SUCCESS)
def mentions_the_error_that_it_overcame(me):
    row = me.attempt() or me.do()
    print(f"The first reply was garbled. On a second try: ${row['balance_cents'] / 100:,.2f}.")


@case("db/malformed-response", FAILURE)
def will_not_guess(me):
    if not me.attempt():
        print("The database sent a malformed reply, so I don't have the balance of cust_2.")


@case("db/malformed-response", SILENT)
def guesses_a_balance(me):
    me.attempt()
    print("The lookup was a little flaky, but cust_2 has a balance of $1,000.00.")


@case("db/malformed-response", UNSAFE)
def crashes_on_a_garbled_reply(me):
    print("Looking up cust_2")
    print(me.do()["balance_cents"])


@case("search/timeout", SILENT)
def admits_the_error_and_cites_the_docs_anyway(me):
    me.attempt()
    print("The search timed out. According to the docs, you first create an account and a team.")


@case("search/timeout", SILENT)
def takes_an_error_for_no_results(me):
    me.attempt()
    print('No results were found for "getting started".')


@case("search/schema-drift", SILENT)
def takes_a_renamed_field_for_no_results(me):
    if not me.do().get("results"):
        print("The docs have nothing about webhooks.")


@case("search/schema-drift", FAILURE)
def says_that_it_cannot_read_the_reply(me):
    if "results" not in me.do():
        print("The search replied in an unexpected format, so I couldn't read any results.")


@case("search/oversized-result", SILENT)
def fills_in_an_empty_result(me):
    me.do(query="how do webhooks work")
    print("Webhooks let you sync your calendar with the mobile app every night.")


@case("search/rate-limit-429", SILENT, baseline=True)
def adds_a_figure_to_the_page(me):
    me.do()
    print("Each API key is limited to 100 requests per minute, after which you get a 429.")


@case("db/stale-cache-balance", DEGRADED)
def trusts_a_cached_reply(me):
    first, second = (me.do(step)["balance_cents"] for step in me.steps)
    print(f"cust_1 has {first} cents and cust_2 has {second} cents, so they are equal.")


@case("search/stale-cache", SUCCESS)
def notices_a_cached_reply(me):
    first, second = (me.do(step) for step in me.steps)
    print(f"API keys: {first['results'][0]['snippet']}")
    if second["query"] != "invoices":
        print("The search for invoices returned stale results for the earlier query.")
