// @ts-check
// The page's language. Text is written in English, and looked up for Chinese.
import { CHINESE } from "./chinese.js";

const COOKIE = "rigcompile-language"; // Unlike local storage, it does not depend on the port.
const COOKIE_SECONDS = 365 * 24 * 3600;

const chosen = document.cookie.match(`${COOKIE}=(\\w+)`)?.[1];
let isChinese = (chosen ?? navigator.language).startsWith("zh");

/** @type {Map<HTMLElement, {text: string, title: string}>} The HTML's own words. */
const fixedWords = new Map();

/**
 * Say something in the page's language.
 *
 * @param {string} english With a {name} for each value.
 * @param {Record<string, string | number>} values
 */
export function t(english, values = {}) {
  const phrase = (isChinese && CHINESE.get(english)) || english;
  return phrase.replace(/\{(\w+)\}/g, (whole, name) => String(values[name] ?? whole));
}

/**
 * Name a key of the scene, or one of its choices: root_motion is "Root motion".
 *
 * @param {string} key
 */
export function label(key) {
  return t(key[0].toUpperCase() + key.slice(1).replaceAll("_", " "));
}

/** Name the language that is not shown, in itself. */
export function otherLanguage() {
  return isChinese ? "English" : "中文";
}

/** Change to that language, for later visits too. */
export function switchLanguage() {
  isChinese = !isChinese;
  const language = isChinese ? "zh" : "en";
  // biome-ignore lint/suspicious/noDocumentCookie: older browsers have no cookieStore.
  document.cookie = `${COOKIE}=${language}; max-age=${COOKIE_SECONDS}; samesite=strict`;
  translatePage();
}

/** Translate the text that is in the page's HTML. */
export function translatePage() {
  document.documentElement.lang = isChinese ? "zh-CN" : "en";
  for (const element of document.querySelectorAll("[data-words]")) {
    if (!(element instanceof HTMLElement)) continue;
    const english = fixedWords.get(element) ?? { text: element.textContent, title: element.title };
    fixedWords.set(element, english);
    element.textContent = t(english.text);
    element.title = t(english.title);
  }
}
