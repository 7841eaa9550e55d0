import { Star } from "lucide-react";
import { FavoriteService } from "@proto/favorite_pb";
import { call, parent, useAction, useAll } from "@/api";
import { IconButton } from "@/ui";
import styles from "./governance.module.css";

export function FavoriteButton({ object }: { object: string }) {
  const { addFavorite, removeFavorite, listFavorites } = FavoriteService.method;
  const favorites = useAll(listFavorites, { parent }, (page) => page.favorites);
  const isFavorite = favorites.items.some((favorite) => favorite.object?.name === object);
  const toggle = useAction<void, unknown>(() =>
    isFavorite ? call(removeFavorite, { object }) : call(addFavorite, { object }),
  );
  return (
    <IconButton
      variant="secondary"
      icon={Star}
      label="Favorite"
      aria-pressed={isFavorite}
      className={styles.favorite}
      onClick={() => toggle.mutate()}
    />
  );
}
