import { Desk } from "./desk.js";

const desk = new Desk();
desk.run(() => desk.mount(document.getElementById("question")));
