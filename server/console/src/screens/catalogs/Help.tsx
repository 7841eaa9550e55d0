/** What a connector says of itself or of a setting, with the words between backticks as code. */
export function Help({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part));
}
