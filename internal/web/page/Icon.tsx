const paths = {
  kiln: "M3.5 21V12a8.5 8.5 0 0 1 17 0v9zM8 17.5v-3M12 17.5V9M16 17.5V12",
  theme: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 0v18M12 8h7.5M12 12h9M12 16h7.5",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 20h14",
  close: "M7 7l10 10M17 7L7 17",
};

export function Icon({ name }: { name: keyof typeof paths }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
