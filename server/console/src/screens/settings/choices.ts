import { IdentityService, type Group, type User } from "@proto/identity_pb";
import { Privilege } from "@proto/privilege_pb";
import { lastPart, parent, useAll, type List } from "@/api";
import type { Choice } from "../governance/Picker";

export function useUsers(): List<User> {
  return useAll(IdentityService.method.listUsers, { parent }, (page) => page.users);
}

export function useGroups(): List<Group> {
  return useAll(IdentityService.method.listGroups, { parent }, (page) => page.groups);
}

export function choicesOf(list: List<{ name: string }>): List<Choice> {
  return { ...list, items: list.items.map(({ name }) => ({ id: lastPart(name) })) };
}

const PRIVILEGE_WORDS = Object.keys(Privilege).filter(
  (word) => /^[A-Z]/.test(word) && word !== "UNSPECIFIED",
);

export function privilegeChoices(words: readonly string[] = PRIVILEGE_WORDS.toSorted()): List<Choice> {
  const items = words.map((id) => ({ id }));
  return { items, isLoading: false, error: null, hasMore: false, refetch: () => {}, loadMore: () => {} };
}

export function privilegesOf(words: Iterable<string>): Privilege[] {
  return Array.from(words, (word) => Privilege[word as keyof typeof Privilege]);
}
