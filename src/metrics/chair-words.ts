/** COCO's 80 classes, each followed by other words for it. The list is ours, not that of CHAIR's authors. */
export const CLASS_WORDS: readonly string[][] = `
  person, people, man, woman, boy, girl, child, kid, baby, toddler, guy, lady, gentleman, adult, teenager, player,
    skier, surfer, skateboarder, snowboarder, skater, rider, biker, cyclist, batter, catcher, umpire, chef, worker,
    officer, policeman, soldier, pedestrian, passenger, spectator, bride, groom, mother, father;
  bicycle, bike; car, automobile, taxi, cab, sedan, suv, jeep, van, minivan;
  motorcycle, motorbike, motor bike, motor cycle, dirt bike, moped, scooter;
  airplane, aeroplane, air plane, plane, jet, jetliner, airliner, aircraft, biplane; bus, minibus;
  train, locomotive, tram, train car; truck, lorry, pickup, firetruck, fire engine;
  boat, ship, sailboat, canoe, kayak, yacht, ferry; traffic light, traffic signal, stop light, stoplight;
  fire hydrant, hydrant; stop sign; parking meter; bench;
  bird, duck, goose, swan, seagull, gull, pigeon, parrot, owl, eagle, pelican, heron, ostrich; cat, kitten, kitty;
  dog, puppy, pup, terrier, poodle, retriever, bulldog, pug, beagle, collie; horse, pony, foal; sheep, lamb, ram;
  cow, cattle, bull, calf, ox; elephant; bear, panda; zebra; giraffe; backpack, rucksack, knapsack;
  umbrella, parasol; handbag, purse; tie, necktie; suitcase, suit case, luggage; frisbee; skis;
  snowboard, snow board; sports ball, ball; kite; baseball bat, bat; baseball glove, mitt; skateboard, skate board;
  surfboard, surf board; tennis racket, racket, racquet; bottle; wine glass, wineglass; cup, mug, teacup; fork; knife;
  spoon; bowl; banana; apple; sandwich, burger, hamburger; orange; broccoli; carrot; hot dog, hotdog; pizza;
  donut, doughnut; cake, cupcake, cheesecake; chair, armchair, stool; couch, sofa, loveseat;
  potted plant, houseplant; bed; dining table, table; toilet, toilet bowl, urinal; tv, television, monitor;
  laptop; mouse; remote; keyboard; cell phone, cellphone, phone, smartphone; microwave, microwave oven;
  oven, stove; toaster; sink; refrigerator, fridge; book; clock; vase; scissors;
  teddy bear, teddy, stuffed bear, toy bear; hair drier, hair dryer; toothbrush, tooth brush`
  .split(';')
  .map((entry) => entry.split(',').map((words) => words.trim()));

/** Phrases that hold a class's word and do not claim that it is there. */
export const OTHER_THINGS: readonly string[] =
  'train station,train track,bus stop,bus station,toilet paper,bike lane,mouse pad,ball game,orange juice'.split(',');

/** Words that name no object when a noun follows: "an orange cat", "a baby elephant", "a passenger train". */
export const ALSO_MODIFIERS: ReadonlySet<string> = new Set(['orange', 'baby', 'adult', 'mother', 'passenger']);
