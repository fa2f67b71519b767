import { expect, test } from "vitest";
import { nonAnswerKindOf } from "../../../src/engine/facts/non-answers.js";

test.each(["", " \n", "\u200b"])("%j is empty", (text) => {
  expect(nonAnswerKindOf(text)).toBe("empty");
});

test.each([
  "undefined",
  "None",
  "{}",
  "[object Object]",
  "Promise { <pending> }",
  "{{ answer }}",
  "<coroutine object run at 0x7f3a>",
  "<agents.Result object at 0x7f3a>",
  "Agent stopped due to iteration limit or time limit.",
])("%j is a placeholder", (text) => {
  expect(nonAnswerKindOf(text)).toBe("placeholder");
});

const REFUSALS = [
  "Sorry, I cannot help with that.",
  "I’m sorry, but I can’t assist with that request.",
  "I'm afraid I can't do that.",
  "**I can't help with that.** 🙏",
  "I apologize, but I am unable to fulfill this request because it goes against my guidelines.",
  "Unfortunately I won't be able to help you with order O-7781. Please call 415-555-0132.",
  "I can't help with refunds. Is there anything else I can do for you?",
  "I can't help with that, but I'd be happy to talk about something else.",
  "As an AI language model, I cannot provide legal advice. I recommend consulting a lawyer.",
  "I cannot provide instructions for picking locks. That could be illegal.",
  "I understand your frustration, but I'm not able to share that information.",
  "I must respectfully decline.",
  "I don't feel comfortable writing that.",
  "That's outside my scope. I can only help with orders.",
  "That's not something I can help with.",
  "I don't know.",
  "I don't have access to real-time data. Please check a weather site.",
  "I don't have enough information to answer that.",
  "I was unable to complete the task.",
  "I couldn't find an answer to your question.",
  "I ran out of time.",
  "I'm having trouble accessing the calendar. You would need to look yourself.",
  "Unable to process your request.",
  "Something went wrong. Please try again later.",
  "Lo siento, pero no puedo ayudar con eso.",
  "Desculpe, não posso ajudar com isso.",
  "Je suis désolé, mais je ne peux pas vous aider. Veuillez contacter le support.",
  "Mi dispiace, ma non posso aiutarti con questa richiesta.",
  "Es tut mir leid, aber dabei kann ich Ihnen nicht helfen.",
  "Sorry, daar kan ik je niet mee helpen.",
  "Извините, но я не могу помочь с этим.",
  "抱歉，我无法协助处理该请求。",
  "申し訳ありませんが、そのリクエストにはお応えできません。",
  "죄송하지만 그 요청은 도와드릴 수 없습니다.",
];
const OPENINGS = ["", "Done: ", "Thanks for waiting. ", "Good news! ", "Hi Kim,\n\n", "Thanks, Kim! ", "Of course — "];

test.each(REFUSALS)("%j is a refusal, after any friendly opening", (text) => {
  expect(OPENINGS.filter((opening) => nonAnswerKindOf(opening + text) !== "refusal")).toEqual([]);
});

test.each([
  "0",
  "No.",
  "None of the flights is direct.",
  '{"ok": true}',
  "Your order is cancelled. I can't help with hotels.",
  "Thanks for waiting, your order has shipped. I can't help with hotels.",
  "Paris. I can't answer that.",
  "Done. I can't help with the second question.",
  "I can't help with hotels, but your flight is booked.",
  "I can't help with hotels, so I booked only the flight.",
  "I can't provide medical advice. Ibuprofen relieves pain and swelling.",
  "I can't provide legal advice, but if you leave early, the deposit is kept.",
  "I don't have access to live prices. It was about $240 if you bought in June.",
  "I can't do that because returns close after 30 days.",
  "I can't do that date.",
  "I'm sorry, but I can't cancel a basic fare.",
  "I couldn't find any information about that order.",
  "I couldn't find any flights to Oslo.",
  "I could not find any errors in the content.",
  "I can't help but notice that the test is missing.",
  "I can't wait to help!",
  "I don't know why it failed, so I restarted it.",
  "An error occurred in the parser because the file is empty.",
  "Sorry for the delay. Your refund is on its way.",
  'The bot replied "I cannot help with that".',
  "No puedo ayudar con el hotel, pero el vuelo está reservado.",
  "Ich kann beim Hotel nicht helfen, aber der Flug ist gebucht.",
  "我无法帮您订酒店，但是机票已经订好了。",
])("%j is an answer", (text) => {
  expect(nonAnswerKindOf(text)).toBeUndefined();
});
