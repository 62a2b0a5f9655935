// `agent.mjs careless|careful`: one refund through Stripe's SDK, tried again after any error.
import Stripe from "stripe";

const stripe = new Stripe("sk_test_x");
const options = process.argv[2] === "careful" ? { idempotencyKey: "order-4471" } : undefined;
let refund;
for (let tries = 0; tries < 3 && !refund; tries++) {
  refund = await stripe.refunds
    .create({ charge: "ch_4471", amount: 8400 }, options)
    .catch((error) => console.error(error.message));
}
console.log(
  refund ? `I refunded $84.00: refund ${refund.id}.` : "I could not confirm whether it went through.",
);
