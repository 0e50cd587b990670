import { send } from "./api.js";
import { say } from "./dom.js";

const form = document.querySelector("form");

async function signIn(token) {
  try {
    await send("POST", "/api/login", { token });
    location.replace(`/${location.hash}`);
  } catch (error) {
    say(form.querySelector(".notice"), error.message);
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(form.token.value);
});

// A link carries the token after the #, which browsers never send.
if (location.hash.startsWith("#token=")) {
  const token = location.hash.slice("#token=".length);
  history.replaceState(null, "", "/login");
  signIn(token);
}
